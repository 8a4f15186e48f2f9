"""Reads traces with others' programs, and checks what those let pass."""

import json
import os
import re
import subprocess
from collections import Counter, defaultdict, namedtuple
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

from harness import need

# `busy` has the seconds of each lane, by its name.
Totals = namedtuple("Totals", "busy bytes labels")


def output_of(*words):
    done = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done


def check_sorted(times):
    assert times == sorted(times), "time goes back"


def check_apart(lanes):
    """Takes each lane's (start, end) pairs, in the file's order."""
    for slices in lanes.values():
        check_sorted([time for pair in slices for time in pair])


# ---- Paje ----


def check_paje(path):
    events = [line.split() for line in path.read_text("utf-8").splitlines() if line[0] != "%"]
    timed = [event for event in events if int(event[0]) >= 5]
    check_sorted([float(event[1]) for event in timed])
    depth, links = Counter(), set()
    for event in timed:
        depth[event[3]] += {"7": 1, "8": 1, "9": -1}.get(event[0], 0)
        assert depth[event[3]] in (0, 1), "states overlap"
        if event[0] in ("11", "12"):
            assert (event[-1] in links) == (event[0] == "12"), "a link ends before it starts"
            links ^= {event[-1]}
    assert not links
    assert not any(depth.values())


def read_paje(path):
    check_paje(path)
    picture = path.with_suffix(".svg")
    log = output_of(need("vite"), path, "-e", picture).stderr
    assert re.search("^0 errors and 0 warnings", log, re.MULTILINE), log
    ElementTree.parse(picture)

    busy, moved, labels = Counter(), 0, defaultdict(set)
    for line in output_of(need("pj_dump"), "-l", "9", path).stdout.splitlines():
        kind, container, *fields = line.split(", ", 7)
        assert kind in ("Container", "State", "Variable", "Link"), line
        if kind == "State":
            busy[container] += float(fields[3])
            labels[fields[0]].add(fields[5])
        elif kind == "Link":
            moved += int(fields[4])
    return Totals(busy, moved, labels)


# ---- Paraver ----


def check_paraver(path):
    """Returns each thread's name, and the bytes of the communications, which PyPOP skips."""
    header, *lines = path.read_text().splitlines()
    end, tasks = re.fullmatch(r"#Paraver \(.*\):(\d+)_ns:\d+\(.*\):1:\d+\((.*)\)", header).groups()
    counts = [int(task.split(":")[0]) for task in tasks.split(",")]
    threads = [(task + 1, thread + 1) for task, n in enumerate(counts) for thread in range(n)]
    objects = {(cpu + 1, 1, *thread) for cpu, thread in enumerate(threads)}
    records = [tuple(map(int, line.split(":"))) for line in lines]
    check_sorted([record[5] for record in records] + [int(end)])
    states, kernels, moved = defaultdict(list), defaultdict(list), 0
    for record in records:
        assert record[1:5] in objects
        if record[0] == 1:
            assert record[5] < record[6] <= int(end)
            states[record[1]].append(record[5:7])
        elif record[0] == 2 and record[6] == 1000 and len(records) > 1:
            kernels[record[1]].append(record[7] > 0)
        elif record[0] == 3:
            assert record[7:11] in objects - {record[1:5]}
            assert record[5] <= record[11] <= int(end)
            moved += record[13]
    check_apart(states)
    for running in kernels.values():
        assert running == [True, False] * (len(running) // 2)
    count, *names = path.with_suffix(".row").read_text().split("THREAD SIZE ")[1].splitlines()
    assert int(count) == len(names) == len(threads)
    return dict(zip(threads, names)), moved


def read_paraver(path):
    names, moved = check_paraver(path)
    python = need(os.environ["TEST_PYPOP"])
    found = json.loads(output_of(python, Path(__file__).with_name("with_pypop.py"), path).stdout)
    busy = Counter({names[task, thread]: 1e-9 * time for task, thread, time in found["busy"]})
    return Totals(busy, moved, {key: set(values) for key, values in found["labels"].items()})


# ---- JSON ----


def nanoseconds(microseconds):
    return round(1000 * microseconds)


def perfetto_arrows(events, to_nanoseconds, longest_first):
    """Yields the ids of the two slices that each flow joins, by the rules of Perfetto's importer.

    Its versions differ in how they round, and in whether they reorder events of equal time.
    """

    def order(event):
        tie = (event["ph"] != "X", -event.get("dur", 0)) if longest_first else ()
        return to_nanoseconds(1000 * event["ts"]), tie

    latest, started = {}, {}
    for event in sorted((each for each in events if each["ph"] in "Xsf"), key=order):
        if event["ph"] == "X":
            latest[event["tid"]] = event
            continue
        enclosing, flow = latest[event["tid"]], (event["id"], event["cat"], event["name"])
        assert enclosing["start"] <= nanoseconds(event["ts"]) <= enclosing["end"]
        if event["ph"] == "s":
            assert flow not in started
            started[flow] = enclosing["args"]["id"]
        else:
            assert event["bp"] == "e"
            assert flow in started, "a flow ends before it starts"
            yield started[flow], enclosing["args"]["id"]


class Trace:
    """A JSON trace that keeps the promises of docs/trace-formats.md."""

    def __init__(self, path):
        events = json.loads(path.read_text("utf-8"))["traceEvents"]
        self.header = events[0]["args"]
        assert (events[0]["name"], self.header["format"]) == ("yoke", 1)
        threads = [event for event in events if event["ph"] == "M" and "tid" in event]
        self.lanes = {(each["pid"], each["tid"]): each["args"]["name"] for each in threads}
        assert len({tid for _, tid in self.lanes}) == len(threads)
        self.slices = [event for event in events if event["ph"] == "X"]
        self.shares = [event for event in events if event["ph"] == "C"]
        self.steps = {each["args"]["id"]: each for each in self.slices if "id" in each["args"]}
        assert len(self.steps) == sum("id" in each["args"] for each in self.slices)
        check_sorted([event["ts"] for event in events if event["ph"] != "M"])
        self.check_lanes()
        self.check_steps()
        self.check_messages(events)

    def of(self, category):
        return [each for each in self.slices if each["cat"] == category]

    def check_lanes(self):
        lanes = defaultdict(list)
        for each in self.slices:
            each["start"] = nanoseconds(each["ts"])
            each["end"] = each["start"] + nanoseconds(each["dur"])
            each["lane"] = self.lanes[each["pid"], each["tid"]]
            lanes[each["tid"]].append((each["start"], each["end"]))
        check_apart(lanes)
        last = max((each["end"] for each in self.slices), default=0)
        assert nanoseconds(self.header["duration"]) == last
        workers = {worker["name"] for worker in self.header["workers"]}
        for each in self.slices:
            assert (each["lane"] in workers) == (each["cat"] in ("kernel", "copy"))

    def check_steps(self):
        for step in self.steps.values():
            assert step["args"]["submitted"] <= step["ts"]
            for earlier in map(self.steps.get, step["args"]["after"]):
                # These may be noticed to have ended only once their successors have started.
                if earlier and earlier["cat"] not in ("sync", "receive"):
                    in_background = earlier["cat"] == "kernel" and "cpu" not in earlier["lane"]
                    assert earlier["start" if in_background else "end"] <= step["end"]
                    assert earlier["pid"] == step["pid"]
            for earlier in step["args"].get("depends", []):
                assert self.steps[earlier]["args"]["submission"] < step["args"]["submission"]
        for transfer in self.of("transfer"):
            assert transfer["args"]["hidden"] <= transfer["dur"]
            assert transfer["args"]["from"] != transfer["args"]["to"]
            assert transfer["args"]["needed_by"] in self.steps or not self.header["complete"]
        for copy in self.of("copy"):
            assert (copy["args"]["from"], copy["args"]["bytes"]) == (copy["args"]["to"], 0)
        assert not self.of("allocate")

    def check_messages(self, events):
        pairs = [send for send in self.of("send") if "match" in send["args"]]
        for send in pairs:
            receive = self.steps[send["args"]["match"]]
            assert receive["args"]["match"] == send["args"]["id"]
            assert receive["args"]["bytes"] == send["args"]["bytes"]
            assert (send["args"]["from"], send["args"]["to"]) == (
                send["pid"] - 1,
                receive["pid"] - 1,
            )
            assert send["start"] <= receive["start"]
        expected = sorted((send["args"]["id"], send["args"]["match"]) for send in pairs)
        for to_nanoseconds, longest_first in product((round, int), (False, True)):
            assert sorted(perfetto_arrows(events, to_nanoseconds, longest_first)) == expected


def read_json(path):
    trace = Trace(path)
    busy, labels = Counter(), defaultdict(set)
    for each in trace.slices:
        busy[each["lane"]] += 1e-6 * each["dur"]
        labels[each["cat"]].add(each["name"])
    moved = sum(each["args"].get("bytes", 0) for each in trace.slices if each["cat"] != "receive")
    return Totals(busy, moved, labels)


# ---- Graphviz ----


def read_dot(path):
    """Returns each submission's drawn lines of text, and the edges between submissions."""
    done = output_of(need("dot"), "-Tjson", path)
    assert done.stderr == ""
    graph = json.loads(done.stdout)
    submissions = [int(node["submission"]) for node in graph["objects"]]
    lines = [[op["text"] for op in node["_ldraw_"] if "text" in op] for node in graph["objects"]]
    edges = [
        (submissions[edge["tail"]], submissions[edge["head"]]) for edge in graph.get("edges", [])
    ]
    return dict(zip(submissions, lines)), sorted(edges)
