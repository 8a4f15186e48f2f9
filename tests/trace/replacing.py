"""A trace, a page or an app's output replaces the last one only if it is whole."""

import json
import os
import stat
import subprocess

from harness import Case, main, need
from readers import Trace, check_paraver

TRACES = ("t.json", "t.paje", "t.prv", "t.dot")


class Folder(Case):
    def files(self):
        """Hidden ones too, except on a file system where a killed process cannot but leave one."""
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
            pattern = "*"
        except OSError:
            pattern = "[!.]*"
        return {path.name: path.read_bytes() for path in self.folder.glob(pattern)}

    def whole_traces(self):
        for name in TRACES:
            self.scene("sweeps", YOKE_TRACE=name)
        return self.files()


class Traces(Folder):
    def test_killed_or_out_of_space(self):
        before = self.whole_traces()
        self.assertEqual(len(before), 6)
        for name in TRACES:
            self.assertLess(self.scene("killed 100", fails=True, YOKE_TRACE=name).returncode, 0)
            done = self.scene("full 100", fails=True, YOKE_TRACE=name)
            self.assertIn(f"cannot write the trace '{name}': File too large", done.stdout)
        self.scene("killed-early", fails=True, YOKE_TRACE="t.prv")
        self.scene("killed-early", fails=True, YOKE_TRACE="new.prv")
        self.assertEqual(self.files(), before)

    def test_paraver_is_replaced_as_a_set(self):
        self.scene("sweeps", YOKE_TRACE="t.prv")
        before = self.files()
        for name in ("t.pcf", "t.row"):
            (self.folder / name).unlink()
            (self.folder / name).symlink_to("/dev/full")
            done = self.scene("names", fails=True, devices="cpu:1", YOKE_TRACE="t.prv")
            self.assertIn(f"'{name}': No space left", done.stdout)
            (self.folder / name).unlink()
            (self.folder / name).write_bytes(before[name])
            self.assertEqual(self.files(), before)

    def test_a_failed_run_is_written_beside(self):
        before = self.whole_traces()
        for name in TRACES:
            done = self.scene("failure", fails=True, YOKE_TRACE=name)
            self.assertIn(f"is incomplete, so it is in 't.partial{name[1:]}'", done.stderr)
        after = self.files()
        self.assertEqual({name: after.pop(name) for name in before}, before)
        self.assertEqual(set(after), {"t.partial" + name[1:] for name in before})
        self.assertFalse(Trace(self.folder / "t.partial.json").header["complete"])
        check_paraver(self.folder / "t.partial.prv")

    def test_lost_records_a_failed_rank_and_a_failed_set_up(self):
        self.scene("sweeps", YOKE_TRACE="t.json")
        before = self.files()
        options = {"fails": True, "YOKE_TRACE": "t.json"}
        for run in (
            lambda: self.scene("cramped 10000", **options),
            lambda: self.scene("failed-set-up", **options),
            lambda: self.scene("failure", ranks=2, devices="cpu:1", **options),
        ):
            run()
            (self.folder / "t.partial.json").unlink()
            self.assertEqual(self.files(), before)

    def test_links_and_permissions_stay(self):
        target, link = self.folder / "far" / "trace", self.folder / "t.json"
        target.parent.mkdir()
        link.symlink_to("far/trace")
        self.scene("sweeps 1", YOKE_TRACE="t.json")
        target.chmod(0o640)
        self.scene("tasks 7", YOKE_TRACE="t.json")
        self.assertTrue(link.is_symlink())
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o640)
        self.assertEqual(len(Trace(target).of("kernel")), 7)

    def test_a_pipe(self):
        os.mkfifo(self.folder / "t.json")
        words = [need("timeout"), "60", "cat", self.folder / "t.json"]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as reader:
            self.scene("sweeps 1", YOKE_TRACE="t.json")
            self.assertEqual(json.load(reader.stdout)["traceEvents"][0]["name"], "yoke")

    def test_a_file_that_cannot_be_renamed_over(self):
        """It has no name, and is reached through this process's descriptor."""
        with open(self.folder / "gone", "w+", encoding="utf-8") as file:
            os.unlink(file.name)
            file.write("x" * 100000)
            file.flush()
            link = self.folder / "t.json"
            link.symlink_to(f"/proc/{os.getpid()}/fd/{file.fileno()}")
            self.scene("full 100", fails=True, YOKE_TRACE="t.json")
            self.assertEqual(link.read_text(), "x" * 100000)
            self.scene("tasks 7", YOKE_TRACE="t.json")
            self.assertEqual(len(Trace(link).of("kernel")), 7)


class Tools(Folder):
    def check(self, words, name):
        """Files may have half that size. At first more kills the program, and then it fails."""
        self.yoke(words, devices="cpu:1")
        before = self.files()
        blocks = len(before[name]) // 2 // 512
        for trap in ("", "trap '' XFSZ;"):
            script = f'{trap} ulimit -c 0; ulimit -f {blocks}; exec "$0" {words}'
            command = ["sh", "-c", script, os.environ["TEST_PROGRAM"]]
            done = self.run_program(command, devices="cpu:1", fails=True)
            self.assertEqual(self.files(), before)
        self.assertIn(f"cannot write {name}: File too large", done.stderr)

    def test_report(self):
        self.scene("sweeps", YOKE_TRACE="t.json")
        self.check("report t.json", "t.html")

    def test_comparison(self):
        words = "compare gemm --size 8 --sched lp --repeat 1 --warm-up 0 --no-bound"
        self.check(words + " --report c.html", "c.html")

    def test_fields(self):
        self.check("run cavity --size 24 --steps 1 --output flow.vtk", "flow.vtk")


if __name__ == "__main__":
    main()
