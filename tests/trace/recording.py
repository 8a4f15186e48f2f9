"""What is recorded, and what happens when a run or its trace goes wrong."""

import os
import subprocess
from collections import Counter

from harness import Case, main, need
from readers import Trace

MIXED = "cpu:1,opencl:1"


class Contents(Case):
    def test_phases_pauses_builds_and_shares(self):
        self.scene("phases", devices=MIXED, YOKE_TRACE="t.json", YOKE_SCHED="static")
        trace = Trace(self.folder / "t.json")
        outer, inner = trace.of("phase")
        self.assertEqual([outer["name"], inner["name"]], ["outer", "inner"])
        self.assertLessEqual(inner["end"], outer["end"])
        chunks = [each["args"] for each in trace.of("kernel")]
        self.assertEqual(
            {(chunk["submission"], chunk["pass"], chunk.get("phase")) for chunk in chunks},
            {(1, 0, None), (2, 1, inner["args"]["phase"]), (4, 3, outer["args"]["phase"])},
        )
        self.assertEqual(
            [build["args"] for build in trace.of("build")], [{"worker": 2, "kernel": "smooth"}]
        )

        done = Counter()
        for each in trace.of("kernel"):
            [(begin, end, step)] = each["args"]["range"]
            self.assertEqual(len(range(begin, end, step)), each["args"]["iterations"])
            done[each["lane"]] += (end - begin) / 64
        shares = sum((Counter(sample["args"]) for sample in trace.shares), Counter())
        self.assertEqual(len(trace.shares), 6)
        self.assertEqual(shares, done)
        self.assertEqual(sum(done.values()), 3)

    def test_transfers_lead_to_their_kernels(self):
        words = "cholesky --size 512 --tile 64 --sched static"
        path, record = self.traced_app(words, "t.json", devices=MIXED)
        trace = Trace(path)
        self.assertEqual(len(trace.of("transfer")), record["transfers"])
        for transfer in trace.of("transfer"):
            args = transfer["args"]
            user = trace.steps[args["needed_by"]]
            self.assertEqual(user["name"], args["kernel"])
            self.assertEqual(user["lane"], args["to"].replace("host", "cpu0"))
            self.assertLess(transfer["start"], trace.slices[-1]["end"])
        self.assertTrue(any(wait["args"]["for"] == "results" for wait in trace.of("wait")))

    def test_a_loops_halos_and_results_are_transfers(self):
        words = "helmholtz --size 200 --steps 4 --sched static --ratio 0.5"
        path, record = self.traced_app(words, "t.json", devices=MIXED)
        trace = Trace(path)
        self.assertEqual(len(trace.of("transfer")), record["transfers"])
        purposes = set()
        for transfer in trace.of("transfer"):
            args = transfer["args"]
            user = trace.steps[args["needed_by"]]
            self.assertEqual(args.get("kernel"), user["args"].get("kernel"))
            purposes.add((args["to"], user["cat"], user["args"].get("pass", 0) > 0))
        halos = {("host", "kernel", True), ("opencl0", "kernel", True)}
        self.assertLessEqual(halos | {("host", "sync", False)}, purposes)

    def test_summary_alone_leaves_no_file(self):
        done = self.scene("sweeps 5", ranks=2, devices="cpu:1", YOKE_REPORT="1")
        self.assertEqual(done.stderr.count("on 2 workers in 2 ranks"), 1)
        self.assertRegex(done.stderr, r"smooth +0:cpu0 +\d+ +[\d.]+ +50.0%")
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertEqual(self.scene("sweeps").stderr, "")

    def test_first_rank_decides_for_all(self):
        script = '[ "$OMPI_COMM_WORLD_RANK" = 0 ] && export YOKE_TRACE=t.json; exec "$0" sweeps'
        self.run_program(["sh", "-c", script, os.environ["TEST_SCENES"]], ranks=3, devices="cpu:1")
        trace = Trace(self.folder / "t.json")
        self.assertTrue(trace.header["complete"])
        self.assertEqual({chunk["pid"] for chunk in trace.of("kernel")}, {1, 2, 3})
        self.assertTrue(
            all("match" in each["args"] for each in trace.of("send") + trace.of("receive"))
        )

    def test_decimal_comma(self):
        source = self.folder / "source"
        source.write_text(
            'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
        )
        words = [need("localedef"), "-c", "-i", source, self.folder / "comma"]
        subprocess.run(words, capture_output=True, timeout=60, check=False)
        variables = {"LOCPATH": str(self.folder), "LC_ALL": "comma", "YOKE_REPORT": "1"}
        done = self.scene("sweeps", YOKE_TRACE="t.json", **variables)
        if "0,5" not in done.stdout:
            self.skipTest("no locale could be made")
        self.assertNotRegex(done.stderr, r"\d,\d")
        self.assertTrue(Trace(self.folder / "t.json").shares)

    def test_memory_is_bounded(self):
        """The short run already fills the buffers. The long one's records take 100 MB more."""
        counts = (40000, 200000)
        peaks = [self.scene(f"tasks {count}", YOKE_TRACE="t.json").stdout for count in counts]
        short, long = (int(peak.split()[0]) for peak in peaks)
        self.assertLess(long - short, 8000)
        with open(self.folder / "t.json", encoding="utf-8") as trace:
            self.assertEqual(sum('"cat":"kernel"' in line for line in trace), counts[1])
        self.assertEqual(os.listdir(self.folder), ["t.json"])

    def test_report_prints_the_same_summary(self):
        words = "run cholesky --size 512 --tile 64 --sched static --trace t.json"
        printed = self.yoke(words, ranks=2, devices=MIXED, YOKE_REPORT="1").stderr
        self.assertIn(printed[printed.index("Yoke: ") :], self.yoke("report t.json").stdout)

    def test_summary_and_report_say_what_was_done_for_each_loop(self):
        words = "run himeno --size XS --steps 8 --trace t.json"
        settings = {"YOKE_REPORT": "1", "YOKE_COMPILE": "always", "YOKE_COMPILER": "false"}
        printed = self.yoke(words, ranks=2, devices="cpu:1", **settings).stderr
        loops = printed[printed.index("\nloop ") :]
        self.assertRegex(
            loops, r"\nhimeno +.*tiled.*: .+\n.*fused.*: .+\n +not specialised: .*fail"
        )
        self.assertIn(loops, self.yoke("report t.json").stdout)

    def test_an_accelerators_core_is_no_further_worker(self):
        """On so small a grid, `auto` has the accelerator's worker compute on its core."""
        words = "run himeno --size XS --steps 40 --trace t.json"
        self.assertIn("on 2 workers", self.yoke(words, devices=MIXED, YOKE_REPORT="1").stderr)
        self.assertIn("on 2 workers", self.yoke("report t.json").stdout)


class Failures(Case):
    def test_bad_paths_fail_at_the_start(self):
        (self.folder / "t.row").mkdir()
        for path, cause in [
            ("none/t.json", "'none/t.json': No such file"),
            ("t.txt", "does not end in .prv, .paje, .json or .dot"),
            ("t.prv", "'t.row': Is a directory"),
        ]:
            done = self.scene("sweeps", fails=True, YOKE_TRACE=path)
            self.assertRegex(done.stdout, f"^start: invalid argument: YOKE_TRACE: .*{cause}")
        self.assertEqual(os.listdir(self.folder), ["t.row"])
        self.assertEqual(self.yoke("run stream --trace none/t.dot", fails=True).returncode, 2)

    def on_two_ranks(self, **variables):
        """mpirun would end one rank as soon as the other had failed."""
        script = '"$0" sweeps; echo >>left; until [ $(wc -l <left) = 2 ]; do sleep 0.1; done; false'
        words = ["sh", "-c", script, os.environ["TEST_SCENES"]]
        return self.run_program(words, ranks=2, devices="cpu:1", fails=True, **variables).stdout

    def test_bad_path_fails_on_every_rank(self):
        printed = self.on_two_ranks(YOKE_TRACE="none/t.json")
        self.assertEqual(printed.count("start: invalid argument: on rank 0: YOKE_TRACE"), 2)

    def test_failed_start_keeps_an_old_trace(self):
        old = self.folder / "t.json"
        old.write_text("x" * 100000)
        self.scene("sweeps", devices="abacus:1", fails=True, YOKE_TRACE="t.json")
        self.assertEqual(old.read_text(), "x" * 100000)
        self.scene("sweeps", YOKE_TRACE="t.json")
        self.assertTrue(Trace(old).header["complete"])

    def test_full_disk_at_the_end(self):
        (self.folder / "t.paje").symlink_to("/dev/full")
        message = "shutdown: file error: cannot write the trace 't.paje': No space left"
        self.assertIn(message, self.scene("sweeps 300", fails=True, YOKE_TRACE="t.paje").stdout)
        self.assertEqual(self.on_two_ranks(YOKE_TRACE="t.paje").count(message), 2)

    def test_full_disk_during_the_run(self):
        done = self.scene("cramped 10000", fails=True, YOKE_TRACE="t.json")
        self.assertRegex(done.stdout, "^shutdown: file error: .*stopped early.*File too large")
        trace = Trace(self.folder / "t.json")
        self.assertFalse(trace.header["complete"])
        self.assertGreater(len(trace.of("kernel")), 100)

    def check_failed_run(self, scene, ranks, expected):
        done = self.scene(scene, ranks=ranks, devices="cpu:1", fails=True, YOKE_TRACE="t.json")
        self.assertIn("it was meant to", done.stdout)
        trace = Trace(self.folder / "t.json")
        self.assertFalse(trace.header["complete"])
        passes = {(chunk["pid"] - 1, chunk["args"]["pass"]) for chunk in trace.of("kernel")}
        self.assertLessEqual({(rank, n) for rank in expected for n in range(3)}, passes)

    def test_failed_kernel(self):
        self.check_failed_run("failure", 1, [0])

    def test_failed_rank(self):
        self.check_failed_run("failure", 2, [0, 1])

    def test_rank_that_never_shuts_down(self):
        self.check_failed_run("desertion", 3, [0, 2])


if __name__ == "__main__":
    main()
