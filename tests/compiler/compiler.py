"""Running the system's compiler, and the kernel cache, in surroundings that go wrong."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SUBJECT = os.environ["TEST_SUBJECT"]
FROM_TEXT = os.environ["TEST_FROM_TEXT"]
COMPILE = f'exec {shutil.which("gcc") or shutil.which("clang")} "$@"'
HANG = "exec sleep 100"
HANG_IN_BACKGROUND = f'[ "$(nice)" -gt {os.nice(0)} ] && {HANG}\n{COMPILE}'
PATIENCE = 60


def answers(*jobs):
    return "".join(f"{7 * job + 1}\n" for job in jobs)


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="yoke-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.temporary = self.folder / "temporary"
        self.temporary.mkdir()
        self.cache = self.folder / "cache/yoke/kernels"
        self.variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith("YOKE_")},
            "TMPDIR": str(self.temporary),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "YOKE_COMPILER": str(self.folder / "compiler"),
        }
        self.use_compiler(COMPILE)

    def use_compiler(self, script):
        """It logs its process and its niceness."""
        path = self.folder / "compiler"
        path.write_text(f"#!/bin/sh\necho $$ $(nice) >>{self.folder}/starts\n{script}\n")
        path.chmod(0o700)

    def starts(self):
        path = self.folder / "starts"
        lines = path.read_text().splitlines() if path.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def entries(self):
        return sorted(path for path in self.cache.iterdir() if path.name != "locks")

    def start(self, steps, before=(SUBJECT,), **variables):
        merged = {**self.variables, **variables}
        process = subprocess.Popen(
            [*before, *steps.split()],
            cwd=self.folder,
            env={name: value for name, value in merged.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process):
        output = process.communicate(timeout=PATIENCE)[0]
        self.assertEqual(process.returncode, 0, output)
        return output

    def output(self, steps, **options):
        output = self.finish(self.start(steps, **options))
        self.assertEqual(list(self.temporary.iterdir()), [])
        return output

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def start_compiler(self, steps):
        """Returns once the compiler runs."""
        earlier = len(self.starts())
        process = self.start(steps)
        self.wait_until(lambda: len(self.starts()) > earlier)
        return process

    def assert_nothing_is_left(self):
        self.wait_until(lambda: not any(is_alive(process) for process, _ in self.starts()))
        self.wait_until(lambda: not list(self.temporary.iterdir()))


class Compiler(Case):
    def test_it_is_found_on_the_path_or_not_at_all(self):
        self.assertEqual(self.output("wait:1", YOKE_COMPILER=None), answers(1))
        shutil.copy(self.folder / "compiler", self.folder / "cc")
        self.assertIn("no such compiler", self.output("wait:1", YOKE_COMPILER=None, PATH=".:"))
        self.assertIn("no such compiler", self.output("wait:1", YOKE_COMPILER="/absent/cc"))

    def test_a_bad_variable_is_named(self):
        for name in ("YOKE_COMPILE", "YOKE_COMPILE_SECONDS", "YOKE_KERNEL_CACHE_BYTES"):
            self.assertIn(f"{name} is 'x'", self.output("wait:1", **{name: "x"}))

    def test_a_failure_has_its_reason_and_is_not_cached(self):
        for script, reason in {
            "echo broken >&2; exit 3": "(status 3):\nbroken",
            "kill -s KILL $$": "(status 137)",
            "kill -s KILL 0": "(status -1)",
            "exit 0": "made no library",
            "echo rubbish >library.so": "cannot be loaded",
        }.items():
            self.use_compiler(script)
            self.assertIn(reason, self.output("wait:1"))
            self.assertEqual(self.entries(), [])

    def test_one_that_hangs_is_killed_and_not_tried_again(self):
        self.use_compiler(HANG)
        self.assertEqual(self.output("wait:1 wait:2", YOKE_COMPILE_SECONDS="1").count("time"), 2)
        self.assertEqual(len(self.starts()), 1)
        self.assert_nothing_is_left()

    def test_it_inherits_no_descriptor_and_no_signal_setting(self):
        self.use_compiler("echo noise; ls /proc/self/fd; grep ^Sig /proc/self/status; exit 1")
        output = self.output("open ignore wait:1")
        self.assertRegex(output, r"^failed: .*\nnoise\n0\n1\n2\n3\nSig")
        self.assertRegex(output, r"SigBlk:\t0+\n")
        ignored = int(output.partition("SigIgn:\t")[2].split()[0], 16)
        # A shell's background job ignores the keyboard's two, and the C library has two of its own.
        self.assertEqual(ignored & 0x7FFFFFF9, 0)

    def test_the_program_sees_no_child(self):
        self.assertEqual(self.output("handle wait:1 signals"), answers(1) + "0 signals\n")
        self.assertEqual(self.output("ignore wait:2"), answers(2))
        self.use_compiler(HANG)
        self.assertIn("one child", self.finish(self.start_compiler("urgent:3 pause fork")))

    def test_the_program_may_change_its_directory_and_environment(self):
        relative = {"YOKE_COMPILER": "./compiler", "XDG_CACHE_HOME": "cache", "TMPDIR": "temporary"}
        self.assertEqual(self.output("move wait:1", **relative), "0\n" + answers(1))
        self.assertEqual(len(self.entries()), 1)

    def test_no_ending_leaves_a_process_or_a_file(self):
        self.use_compiler(f"touch $TMPDIR/scratch; {HANG}")
        for steps in ("urgent:1 pause", "urgent:2 pause exit"):
            self.finish(self.start_compiler(steps))
            self.assertEqual(list(self.temporary.iterdir()), [])
            self.assert_nothing_is_left()
        killed = self.start_compiler("urgent:3 pause")
        killed.kill()
        killed.communicate()
        self.assert_nothing_is_left()
        cancelled = self.start_compiler("urgent:4 pause")
        os.killpg(os.getpgid(self.starts()[-1][0]), signal.SIGTERM)
        cancelled.terminate()
        cancelled.communicate()
        self.assert_nothing_is_left()

    def test_a_job_has_low_priority_unless_it_is_urgent(self):
        self.use_compiler(HANG)
        for steps in ("ask:1 pause", "urgent:1 pause"):
            self.finish(self.start_compiler(steps))
        own = os.nice(0)
        self.assertEqual([nice for _, nice in self.starts()], [19, own])

    @unittest.skipIf(os.nice(0) == 19, "no process can be nicer than this one")
    def test_nothing_queues_behind_the_background(self):
        self.use_compiler(HANG_IN_BACKGROUND)
        self.output("wait:1")
        process = self.start_compiler("ask:2 pause poll:1 urgent:3 poll:3 wait:2")
        self.assertEqual(self.finish(process), answers(1, 3, 2))


class Cache(Case):
    def test_a_second_run_compiles_only_what_has_changed(self):
        self.assertEqual(self.output("wait:1 wait:2"), answers(1, 2))
        self.assertEqual(self.output("wait:2 wait:3 wait:1"), answers(2, 3, 1))
        self.assertEqual(len(self.starts()), 3)
        self.use_compiler(f"# a new release\n{COMPILE}")
        self.assertEqual(self.output("wait:1"), answers(1))
        self.assertEqual(len(self.starts()), 4)

    def test_a_bad_entry_is_replaced(self):
        self.output("wait:2")
        other = self.entries()[0].read_bytes()
        self.entries()[0].unlink()
        self.output("wait:1")
        entry = self.entries()[0]
        good = entry.read_bytes()
        flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (4200, -40)]
        damages = [
            lambda contents=contents: entry.write_bytes(contents)
            for contents in (b"", good[:5000], good + b"\0", other, *flipped)
        ]
        damages += [
            lambda: entry.chmod(0o620),
            lambda: (entry.rename(self.folder / "copy"), entry.symlink_to(self.folder / "copy")),
            lambda: (entry.unlink(), os.mkfifo(entry)),
            lambda: (entry.unlink(), entry.mkdir()),
        ]
        if os.geteuid() == 0:
            damages.append(lambda: os.chown(entry, 1, 1))
        for count, damage in enumerate(damages, 3):
            damage()
            self.assertEqual(self.output("wait:1") + self.output("wait:1"), answers(1, 1))
            self.assertEqual(len(self.starts()), count)

    def test_a_folder_that_others_may_write_is_not_used(self):
        self.output("wait:1")
        self.cache.chmod(0o770)
        self.assertEqual(self.output("wait:1 wait:2"), answers(1, 2))
        self.assertEqual((len(self.starts()), len(self.entries())), (3, 1))

    def test_it_compiles_without_a_cache_or_without_a_temporary_folder(self):
        for variables in (
            {"XDG_CACHE_HOME": None, "HOME": None},
            {"XDG_CACHE_HOME": str(self.folder / "compiler")},
            {"YOKE_KERNEL_CACHE_BYTES": "0"},
        ):
            self.assertEqual(self.output("wait:1", **variables), answers(1))
        self.assertFalse(self.cache.exists())
        self.assertEqual(self.output("wait:1 wait:2 wait:3", TMPDIR="/absent"), answers(1, 2, 3))
        self.assertEqual(len(self.entries()), 3)

    def test_file_systems_that_are_read_only_full_or_noexec(self):
        (self.folder / "cache").mkdir()
        unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        probe = [*unshare, f"mount -t tmpfs none {self.temporary}"]
        if not shutil.which("unshare") or subprocess.run(probe, check=False).returncode != 0:
            self.skipTest("this process may not mount a file system of its own")
        for options, folders in (
            ("ro", "cache"),
            ("size=4k", "cache"),
            ("noexec", "cache temporary"),
            ("ro", "temporary"),
        ):
            mounts = f"for each in {folders}; do mount -t tmpfs -o {options} none $each; done"
            before = [*unshare, f'{mounts}; exec "$0" "$@"', SUBJECT]
            self.assertEqual(self.output("wait:1 wait:2", before=before), answers(1, 2))

    def test_the_entries_used_longest_ago_go(self):
        self.output("wait:1 wait:2 wait:3")
        size = self.entries()[0].stat().st_size
        for entry in self.entries():
            os.utime(entry, (1e9, 1e9))
        limit = {"YOKE_KERNEL_CACHE_BYTES": str(size * 5 // 2)}
        self.assertEqual(self.output("wait:2 wait:4", **limit), answers(2, 4))
        self.assertEqual(len(self.entries()), 2)
        self.output("wait:2 wait:4", **limit)
        self.assertEqual(len(self.starts()), 4)

    def test_many_processes_compile_each_job_once(self):
        processes = [self.start("pause wait:1 wait:2") for _ in range(64)]
        for process in processes:
            process.stdin.write("\n")
            process.stdin.flush()
        self.assertEqual({self.finish(process) for process in processes}, {answers(1, 2)})
        self.assertEqual(len(self.starts()), 2)

    def test_those_that_waited_in_vain_compile_side_by_side(self):
        alone = f"mkdir {self.folder}/first 2>/dev/null && sleep 1 && exit 1"
        together = f"until [ $(wc -l <{self.folder}/starts) -ge 3 ]; do sleep 0.1; done"
        self.use_compiler(f"{alone}\n{together}\n{COMPILE}")
        first = self.start_compiler("wait:1")
        others = [self.start("wait:1") for _ in range(2)]
        self.assertIn("failed", self.finish(first))
        self.assertEqual([self.finish(other) for other in others], [answers(1)] * 2)

    def test_a_lock_outlasts_neither_its_process_nor_the_time_limit(self):
        self.use_compiler(f'[ -n "$STALL" ] && {HANG}\n{COMPILE}')
        self.variables["STALL"] = "1"
        holders = [self.start_compiler(f"wait:{job}") for job in (1, 2)]
        self.variables["STALL"] = ""
        self.assertEqual(self.finish(self.start("wait:1", YOKE_COMPILE_SECONDS="5")), answers(1))
        waiter = self.start("wait:2", YOKE_COMPILE_SECONDS="1000")
        for holder in holders:
            holder.kill()
            holder.communicate()
        self.assertEqual(self.finish(waiter), answers(2))
        self.assert_nothing_is_left()


class Kernels(Case):
    def run_text(self, devices, **variables):
        return self.output(f"{devices} once", before=[FROM_TEXT], YOKE_COMPILE="off", **variables)

    def test_text_needs_a_compiler_or_an_earlier_run_with_one(self):
        self.assertIn("needs a C compiler", self.run_text("cpu:1", YOKE_COMPILER="absent"))
        self.assertEqual(self.run_text("cpu:1"), "right\n")
        self.assertEqual(self.run_text("cpu:1", YOKE_COMPILER="absent"), "right\n")
        self.use_compiler("exit 1")
        self.assertEqual(self.run_text("cpu:1"), "right\n")

    def test_a_plugins_constructor_may_make_a_kernel_and_run_it_for_long(self):
        load = f"import ctypes; ctypes.CDLL({os.environ['TEST_PLUGIN']!r})"
        self.assertEqual(self.output("", before=[sys.executable, "-c", load]), "right\n")

    @unittest.skipIf(os.environ["TEST_OPENCL"] != "1", "built without OpenCL")
    def test_opencl_binaries_are_kept_and_replaced(self):
        self.run_text("cpu:1")
        for_cores = self.entries()
        self.assertEqual(self.run_text("opencl:1"), "right\n")
        (binary,) = set(self.entries()) - set(for_cores)
        inode = binary.stat().st_ino
        self.assertEqual(self.run_text("opencl:1", POCL_CACHE_DIR=f"{self.folder}/new"), "right\n")
        self.assertEqual(binary.stat().st_ino, inode)
        os.truncate(binary, 100)
        self.assertEqual(self.run_text("opencl:1"), "right\n")
        self.assertGreater(binary.stat().st_size, 100)


if __name__ == "__main__":
    unittest.main(verbosity=2)
