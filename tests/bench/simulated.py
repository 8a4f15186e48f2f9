"""Usage: simulated.py YOKE [prediction | rivals | scaling]...

How well a described copy of this machine predicts it, how `auto` does against its rivals on every
preset, and how Himeno and advect scale weakly. Only the first takes real times.
"""

import json
import statistics
import subprocess
import sys
import tempfile

PRESETS = "escaflowne,amdlow3,armor1,dna2,minotauro,yona,h100x4"
TASK_RIVALS = "static,lp,ws,hpiww,icount,starpu:dmda,starpu:dmdas"
LOOP_RIVALS = TASK_RIVALS + ",lp-split,lp-quick"
# Apps with very many steps are cut short, since a simulation gets through few in a second.
LOOP_APPS = [
    *["gemm", "gem", "corr", "kmeans --steps 30", "himeno", "helmholtz", "advect --steps 40"],
    *["cavity --steps 20", "dstar --steps 1", "cg --steps 1"],
]
TASK_APPS = [
    *["matmul", "nbody", "blackscholes", "stream", "transpose", "bitonic", "convolution"],
    *["reduction", "mix"],
    *["cholesky", "dag", "sparselu --size 24", "taskbench --steps 200"],
    "trisolve --size 48 --steps 2 --parts 4",
]
# None is at a size or a step count that `--describe` measures.
PREDICTED = [
    "gemm --size 1280 --steps 4",
    "gem --size 150000",
    "nbody --size 12288 --steps 4",
    "cholesky --size 3072",
    "himeno --steps 60",
    "helmholtz --size 3000 --steps 60",
    "kmeans --size 800000 --steps 30",
]
# 64 ranks have 64 times the points of one.
SCALED = [("himeno --steps 100", "M", "XL"), ("advect --steps 20", "420", "1680")]


def output_of(command):
    # A comparison in which a rival timed out exits with 1, and still has its rows.
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        sys.exit(f"failed: {' '.join(command)}")
    return done.stdout


def rows_of(yoke, words):
    return json.loads(output_of([yoke, "compare", *words.split(), "--no-bound", "--json"]))["runs"]


def seconds_of(yoke, words):
    (row,) = rows_of(yoke, words + " --sched auto")
    if row["error"]:
        sys.exit(f"{words}: {row['error']}")
    return row["seconds"]


def machine_file(text):
    file = tempfile.NamedTemporaryFile("w", suffix=".json")  # noqa: SIM115, the caller closes it
    file.write(text)
    file.flush()
    return file


def prediction(yoke):
    print("Simulated seconds over real ones, a median of 5, under auto. Target: 0.80 to 1.20.")
    with machine_file(output_of([yoke, "devices", "--describe"])) as described:
        for app in PREDICTED:
            print(f"  {app:36}", end="")
            for devices in ["cpu:2", "cpu:1,opencl:1"]:
                words = f"{app} --devices {devices} --no-verify"
                real = seconds_of(yoke, f"{words} --repeat 5")
                simulated = seconds_of(yoke, f"{words} --machine {described.name}")
                print(f"  {devices} {simulated / real:.2f}", end="")
            print(flush=True)


def against_rivals(yoke, app, others):
    """For each preset, the best rival's time over auto's, and that rival."""
    rows = rows_of(yoke, f"{app} --machine {PRESETS} --sched auto,{others} --timeout 30")
    for preset in PRESETS.split(","):
        own, *rest = (row for row in rows if row["machine_given"] == preset)
        timed = [row for row in rest if not row["error"]]
        if own["error"] or not timed:
            yield None, "no time"
            continue
        best = min(timed, key=lambda row: row["seconds"])
        yield best["seconds"] / own["seconds"], best["scheduler"].removeprefix("starpu:")


def rivals(yoke):
    print("Simulated: auto's speed over its best rival's. Target: 0.97.")
    print("A rival whose simulation takes over 30 s is left out.")
    print(" " * 14 + "".join(f"{preset:16}" for preset in PRESETS.split(",")))
    for apps, others in [(LOOP_APPS, LOOP_RIVALS), (TASK_APPS, TASK_RIVALS)]:
        ratios = []
        for app in apps:
            cells = list(against_rivals(yoke, app, others))
            ratios += [ratio for ratio, _ in cells if ratio]
            texts = (f"{ratio:.2f} {name}" if ratio else name for ratio, name in cells)
            print(f"{app.split()[0]:14}" + "".join(f"{text:16}" for text in texts), flush=True)
        print(
            f"{sum(ratio >= 0.97 for ratio in ratios)} of {len(ratios)} meet it; geometric mean "
            f"{statistics.geometric_mean(ratios):.3f}, least {min(ratios):.2f}\n"
        )


def scaling(yoke):
    print("Simulated weak scaling on 64 of yona's nodes: one rank's time over 64's. Target: 0.90.")
    machine = json.loads(output_of([yoke, "devices", "--machine", "yona"])) | {"nodes": 64}
    with machine_file(json.dumps(machine)) as cluster:
        for app, small, large in SCALED:
            for devices in ["cpu", "cuda"]:
                words = f"{app} --devices {devices} --machine {cluster.name}"
                alone = seconds_of(yoke, f"{words} --size {small}")
                together = seconds_of(yoke, f"{words} --size {large} --ranks 64")
                print(f"  {app.split()[0]:8} {devices:5} {alone / together:.2f}", flush=True)


def main():
    parts = {part.__name__: part for part in [prediction, rivals, scaling]}
    if len(sys.argv) < 2 or any(name not in parts for name in sys.argv[2:]):
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        parts[name](sys.argv[1])


main()
