"""Each format, read by others' programs, against what `yoke run --json` says of the same run."""

import os

from harness import Case, main
from readers import Trace, check_paje, check_paraver, read_dot, read_json, read_paje, read_paraver

READERS = {"t.json": read_json, "t.paje": read_paje, "t.prv": read_paraver}

# What the names in scenes.c become. The last is cut.
NAMES = ['say "hi", \\N\\', "two lines", "<script>&amp;</script>", "caf\u00e9 \u4e2d", "bad?"]
NAMES += ["@W1", "# 100%s: {x};", "(unnamed)", "x" * 251]
TASK_NAMES = [name[:31] for name in NAMES]


class Totals(Case):
    def check(self, words, ranks):
        for name, read in READERS.items():
            with self.subTest(name):
                path, record = self.traced_app(words, name, ranks=ranks, devices="cpu:1,opencl:1")
                found = read(path)
                self.assertGreater(record["bytes_moved"], 0)
                self.assertEqual(found.bytes, record["bytes_moved"])
                for device in record["devices"]:
                    busy = device["busy_seconds"]
                    self.assertAlmostEqual(found.busy[device["name"]], busy, delta=0.01 * busy)

    def test_loop_with_a_reduction(self):
        self.check("helmholtz --size 200 --steps 8 --sched lp", ranks=1)

    def test_tasks(self):
        self.check("cholesky --size 512 --tile 64 --sched static", ranks=1)

    def test_loop_on_two_ranks(self):
        self.check("helmholtz --size 200 --steps 8", ranks=2)

    def test_tasks_on_two_ranks(self):
        self.check("cholesky --size 512 --tile 64 --sched static", ranks=2)


class Names(Case):
    def traced(self, name):
        self.scene("names", YOKE_TRACE=name)
        return self.folder / name

    def test_json(self):
        path = self.traced("t.json")
        labels = read_json(path).labels
        self.assertEqual(labels["kernel"], set(NAMES))
        self.assertEqual(labels["phase"], set(NAMES))
        self.assertNotIn("<", path.read_text("utf-8"))

    def test_paje(self):
        labels = read_paje(self.traced("t.paje")).labels
        expected = {name.replace('"', "'").replace("@", "_@") for name in NAMES}
        self.assertEqual(labels["Worker state"], expected)
        self.assertEqual(labels["Activity state"] - {"wait"}, expected)

    def test_paraver(self):
        labels = read_paraver(self.traced("t.prv")).labels
        self.assertEqual(labels["Kernel"], set(NAMES))
        self.assertEqual(labels["Task name"], set(TASK_NAMES))
        self.assertEqual(labels["Phase"], set(NAMES))

    def test_graphviz(self):
        nodes, _ = read_dot(self.traced("t.dot"))
        self.assertEqual([tuple(nodes[n][:2]) for n in sorted(nodes)], list(zip(NAMES, TASK_NAMES)))


class Messages(Case):
    def test_arrows_at_equal_times_and_on_skewed_clocks(self):
        for name in READERS:
            self.run_program([os.environ["TEST_MESSAGES"], name])
        sends = Trace(self.folder / "t.json").of("send")
        self.assertEqual(sum("match" in each["args"] for each in sends), 600)
        check_paje(self.folder / "t.paje")
        self.assertEqual(check_paraver(self.folder / "t.prv")[1], 600 * 8)


class Empty(Case):
    def test_a_run_with_no_work(self):
        for name in ("t.json", "t.paje", "t.prv"):
            self.scene("sweeps 0", YOKE_TRACE=name)
        self.assertFalse(read_json(self.folder / "t.json").busy)
        self.assertEqual(check_paraver(self.folder / "t.prv")[1], 0)
        self.assertFalse(read_paje(self.folder / "t.paje").busy)


if __name__ == "__main__":
    main()
