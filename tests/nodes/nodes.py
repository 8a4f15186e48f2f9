#!/usr/bin/env python3
"""nodes.py CLASS: runs subject.c on made-up nodes, and sees what is bound, placed and pinned."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MB = 1 << 20
SKIPPED = 77
MPIRUN = Path(__file__).parent.parent / "support" / "mpirun.sh"
# Few enough cores for any StarPU.
SMALL = {"HWLOC_SYNTHETIC": "pack:4 numa:1 core:1 pu:2"}
LARGE = {"HWLOC_XMLFILE": os.environ["TEST_MACHINE"]}


class Rank:
    """What one process has recorded."""

    def __init__(self, path):
        self.lines = [line.split() for line in path.read_text().splitlines()]

    def all(self, kind):
        return [line[1:] for line in self.lines if line[0] == kind]

    def first(self, kind):
        return [line[0] for line in self.all(kind)]

    def order(self, *kinds):
        return [line[0] for line in self.lines if line[0] in kinds]

    def sizes(self, kind):
        """The megabytes of each call, and its nodes."""
        return [(round(int(line[1]) / MB, 1), *line[2:]) for line in self.all(kind)]

    def gpus(self):
        """The megabytes of each, by name."""
        return {name: int(size) // MB for name, size in self.all("device") if name[:3] != "cpu"}


class Case(unittest.TestCase):
    defaults = {}

    def folder(self):
        made = tempfile.TemporaryDirectory(prefix="yoke-nodes-")
        self.addCleanup(made.cleanup)
        return Path(made.name)

    def launch(self, ranks, words="", end="right", **variables):
        """The variables reach the ranks alone, since mpirun reads hwloc's too."""
        records = self.folder()
        variables = {**self.defaults, **variables, "TEST_RECORDS": records}
        variables["STAND_IN_NODE"] = records / "node"
        command = [MPIRUN, str(ranks)] if ranks > 1 else []
        command += ["env", *(f"{name}={value}" for name, value in variables.items())]
        command += [os.environ["TEST_SUBJECT"], *words.split()]
        done = subprocess.run(command, capture_output=True, text=True, timeout=150, check=False)
        if done.returncode == SKIPPED:
            self.skipTest(done.stderr)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("out of memory", done.stderr)
        found = [Rank(records / str(rank)) for rank in range(ranks)]
        for rank in found:
            self.assertIn(end, " ".join(rank.all("end")[0]))
        return found

    def alone(self, words="", **variables):
        return self.launch(1, words, **variables)[0]

    def limited(self, megabytes, version=2):
        """The variables of a process whose control group's parent has that limit."""
        proc = self.folder()
        kind, line, name, unlimited = {
            1: ("cgroup cgroup rw,memory", "4:memory", "memory.limit_in_bytes", 2**63 - 4096),
            2: ("cgroup2 cgroup2 rw", "0:", "memory.max", "max"),
        }[version]
        (proc / "mountinfo").write_text(f"30 27 0:26 / {proc} rw - {kind}\n")
        (proc / "cgroup").write_text(f"{line}:/job/step\n")
        (proc / "job" / "step").mkdir(parents=True)
        (proc / "job" / name).write_text(f"{megabytes * MB}\n")
        (proc / "job" / "step" / name).write_text(f"{unlimited}\n")
        return {"TEST_PROC": proc}


class Cores(Case):
    defaults = {"YOKE_DEVICES": "cpu:4", "OCL_ICD_VENDORS": "/nonexistent"}

    def test_workers_and_pages_come_in_the_same_order(self):
        for words in ("", "wrap"):
            rank = self.alone(words, **SMALL)
            self.assertEqual(rank.first("worker"), ["0-1", "2-3", "4-5", "6-7"])
            self.assertEqual(rank.sizes("move"), [(2, "0"), (2, "1"), (2, "2"), (2, "3")])
            starts = [int(start) for start in rank.first("move")]
            self.assertEqual(starts, sorted(starts))
            self.assertEqual(rank.first("release"), rank.first("move")[:1])
            self.assertEqual(rank.sizes("release"), [(8, "0-3")])

    def test_one_numa_node_has_nothing_placed(self):
        rank = self.alone("wrap", HWLOC_SYNTHETIC="core:4 pu:2")
        self.assertEqual(rank.order("move", "interleave", "release"), [])

    def test_the_users_policy_is_left_alone(self):
        for words in ("numactl", "numactl wrap", "mbind wrap"):
            rank = self.alone(words, **SMALL)
            self.assertEqual(rank.order("move", "interleave", "release"), [])

    def test_linux_takes_the_policy_and_gives_it_back(self):
        """The first made-up node is a real one."""
        if not Path("/sys/devices/system/node/node0").exists():
            self.skipTest("Linux shows no NUMA node")
        status = Path("/proc/self/status").read_text()
        if "Mems_allowed_list:\t0" not in status or 0 not in os.sched_getaffinity(0):
            self.skipTest("the first core or NUMA node is not this process's")
        self.alone("numactl idle", **SMALL)
        machine = {"HWLOC_SYNTHETIC": "pack:2 numa:1 core:1 pu:1", "HWLOC_THISSYSTEM": 1}
        rank = self.alone("wrap", YOKE_DEVICES="cpu:2", **machine)
        self.assertEqual(rank.first("policy"), ["set", "default"])

    def test_workers_are_bound_on_cores_that_srun_has_reserved(self):
        step = {"SLURM_STEP_ID": 12345, "SLURM_STEP_NUM_TASKS": 1, "YOKE_DEVICES": "cpu:2", **SMALL}
        for cpus, bindings in ((8, ["0-1", "4-5"]), (4, ["0-7", "0-7"])):
            rank = self.alone("idle", SLURM_CPUS_PER_TASK=cpus, **step)
            self.assertEqual(rank.first("worker"), bindings)

    def test_a_control_group_limits_memory(self):
        for version in (1, 2):
            group = self.limited(100, version)
            rank = self.alone("huge", end="control group allows it", **group)
            self.assertEqual(rank.all("device")[0], ["cpu0", str(100 * MB)])
        self.alone(**self.limited(100))


class Platforms(Case):
    def test_a_gpu_under_two_platforms_is_one_device(self):
        self.assertEqual(
            list(self.alone("survey", TEST_OPENCL="twice").gpus()),
            list(self.alone("survey", TEST_OPENCL="gpus").gpus()),
        )

    def test_an_emulator_is_no_device(self):
        self.assertNotIn("opencl0", self.alone("survey", TEST_OPENCL="emulator").gpus())
        self.alone(end="only emulators", TEST_OPENCL="emulator", YOKE_DEVICES="opencl")

    def test_only_pocls_threads_are_held_to_one_core(self):
        cpus = str(len(os.sched_getaffinity(0)))
        rank = self.alone("survey", TEST_OPENCL="gpus")
        self.assertEqual(rank.first("starts-drivers"), [cpus])
        self.assertEqual({count for _, count in rank.all("thread")}, {cpus})
        rank = self.alone("survey", CUDA_VISIBLE_DEVICES="")
        if rank.all("accelerator"):
            self.skipTest("this machine has a real accelerator")
        self.assertIn(["node_subject", cpus], rank.all("thread"))
        held = {count for name, count in rank.all("thread") if name == "yoke-opencl"}
        self.assertEqual(len(held), 1)
        if "cpu1" in rank.first("device"):
            self.assertNotEqual(held, {cpus})


class Ranks(Case):
    defaults = {"YOKE_DEVICES": "cpu:2", "OCL_ICD_VENDORS": "/nonexistent", **SMALL}
    defaults["TEST_OPEN_MPI"] = "5.0.4"  # so that these run under MPI_THREAD_SERIALIZED

    def test_a_ranks_block_lies_on_its_own_numa_nodes(self):
        for words in ("", "wrap-local"):
            for rank, nodes in zip(self.launch(2, words), (["0", "1"], ["2", "3"])):
                self.assertEqual([node for _, node in rank.sizes("move")], nodes)
                self.assertEqual(len(rank.all("release")), 1)

    def test_an_array_that_is_wrapped_whole_is_interleaved(self):
        rank = self.launch(2, "wrap")[1]
        self.assertEqual(sorted(rank.sizes("move")), 4 * [(2, "2")] + 4 * [(2, "3")])
        self.assertEqual(rank.sizes("interleave"), [(16, "2-3")])

    def test_mpi_is_serialised_only_where_that_is_safe(self):
        def level(version, **variables):
            return self.launch(2, "idle", TEST_OPEN_MPI=version, **variables)[0].first("level")

        serialised, multiple = ["2"], ["3"]
        self.assertEqual([level("4.1.10"), level("5.0.4")], 2 * [serialised])
        self.assertEqual([level("4.1.6"), level("5.0.3")], 2 * [multiple])
        self.assertEqual(level("5.0.4", LD_PRELOAD=os.environ["TEST_MPI_USER"]), multiple)


class WithGpus(Case):
    defaults = {
        "LD_PRELOAD": os.environ.get("TEST_STAND_IN"),
        "OCL_ICD_VENDORS": "/nonexistent",
        "CUDA_VISIBLE_DEVICES": "0,1,2,3",
        "HWLOC_SYNTHETIC": "core:8 pu:1",
        "YOKE_DEVICES": "cuda",
    }

    def on_large_node(self, ranks, words="", **variables):
        self.defaults = {**WithGpus.defaults, **LARGE}
        del self.defaults["HWLOC_SYNTHETIC"]
        return self.launch(ranks, words, **variables)


class Gpus(WithGpus):
    def test_a_gpu_is_opened_and_driven_from_its_numa_node(self):
        rank = self.on_large_node(1, "idle", YOKE_DEVICES="")[0]
        opening = ["28-31,60-63", "4-7,36-39", "20-23,52-55", "12-15,44-47"]
        self.assertEqual(rank.first("caller")[1:], opening + ["31,63", "7,39", "23,55", "15,47"])
        cores = [core for core in range(32) if core % 8 != 7]
        self.assertEqual(rank.first("worker"), [f"{core},{core + 32}" for core in cores])

    def test_the_buses_are_read_only_for_gpus_on_several_numa_nodes(self):
        self.assertEqual(self.alone("idle").all("buses"), [])
        self.assertEqual(self.on_large_node(1, "idle", YOKE_DEVICES="cpu:1")[0].all("buses"), [])
        self.assertEqual(self.on_large_node(1, "idle")[0].all("buses"), [[]])

    def test_pages_are_placed_before_they_are_pinned(self):
        rank = self.on_large_node(1, "wrap", YOKE_SCHED="static")[0]
        self.assertEqual(rank.sizes("move"), [(2, "7"), (2, "1"), (2, "5"), (2, "3")])
        self.assertEqual(rank.order("move", "pin")[:5], 4 * ["move"] + ["pin"])
        rank = self.on_large_node(1, YOKE_DEVICES="cpu:8,cuda:1")[0]
        self.assertEqual(rank.sizes("interleave"), [(8, "0-7")])
        self.assertEqual(rank.order("interleave", "pin")[-2:], ["interleave", "pin"])

    def test_pinning_leaves_room_under_a_control_groups_limit(self):
        self.assertEqual(self.alone("many", **self.limited(24)).sizes("pin"), [(8,), (8,)])


class RanksWithGpus(WithGpus):
    def gpus(self, visible):
        """Each rank's, with how many ranks' worth of memory it has."""
        ranks = self.launch(len(visible.split()), "idle", TEST_VISIBLE=visible)
        return [{name[4:]: 108 // size for name, size in rank.gpus().items()} for rank in ranks]

    def test_ranks_that_see_all_gpus_take_the_nearest(self):
        ranks = self.on_large_node(2, "idle")
        names = [list(rank.gpus()) for rank in ranks]
        self.assertEqual(names, [["cuda1", "cuda3"], ["cuda0", "cuda2"]])

    def test_uneven_numbers(self):
        self.assertEqual(self.gpus(3 * "0,1,2,3 "), [{"0": 1}, {"1": 1, "2": 1}, {"3": 1}])
        self.assertEqual(self.gpus(3 * "0,1 "), [{"0": 2}, {"0": 2}, {"1": 1}])

    def test_the_launcher_shows_each_rank_its_own(self):
        self.assertEqual(self.gpus("0,1 2,3"), 2 * [{"0": 1, "1": 1}])

    def test_overlapping_subsets(self):
        self.assertEqual(self.gpus("2,1,0 2,3 3"), [{"1": 1, "2": 1}, {"0": 1}, {"0": 1}])

    def test_mig_instances(self):
        self.assertEqual(self.gpus("MIG-0/1 MIG-0/2 MIG-0/2"), [{"0": 1}, {"0": 2}, {"0": 2}])

    def test_a_rank_with_too_few_gpus_fails_all(self):
        self.launch(2, "idle", end="on rank 1: ", TEST_VISIBLE="0 -1")

    def test_blocks_are_placed_and_then_pinned(self):
        for words in ("", "wrap-local"):
            rank = self.on_large_node(2, words, YOKE_SCHED="static")[1]
            self.assertEqual([node for _, node in rank.sizes("move")], ["7", "5"])
            self.assertEqual(rank.order("move", "pin", "unpin"), ["move", "move", "pin", "unpin"])

    def test_eight_ranks_on_one_gpu_keep_within_its_memory(self):
        """Their arrays would fill it twice. The first run builds the kernel for them all."""
        self.alone(CUDA_VISIBLE_DEVICES=0)
        for rank in self.launch(8, "many", CUDA_VISIBLE_DEVICES=0):
            self.assertEqual(rank.gpus(), {"cuda0": 10})


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(SKIPPED if len(result.skipped) == result.testsRun else 0)
