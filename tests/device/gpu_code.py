"""Usage: gpu_code.py NVCC HAND_WRITTEN.cuh JACOBI_PROGRAM STAND_IN

What NVRTC and ptxas make of the apps' kernels for sm_90, and how many threads those launch on a GPU
as large as an H100. It needs no GPU. TEST_PROGRAM is the `yoke` program.
"""

import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

NVCC, HAND_WRITTEN, JACOBI, STAND_IN = sys.argv[1:]
YOKE = os.environ["TEST_PROGRAM"]
EM_CUDA, NOP, REGISTERS, FRAME = 190, 0x918, 0x2F, 0x11
# The slow path of CUDA's sin and cos has an array of five words.
SINE_FRAME = 40
SMALL = {
    "cg": "--size S --steps 1",
    "himeno": "--size XS --steps 1",
    "mix": "--size 1",
    "cavity": "--size 17 --steps 1",
    "pic": "--size 8 --steps 1",
    "sparselu": "--size 8",
    "trisolve": "--size 16 --steps 2",
}
# The usual ranges, with less work in an iteration.
USUAL = {"corr": "--size 3x3000", "gem": "--atoms 2", "kmeans": "--steps 1 --clusters 2"}


def sections_of(image):
    (table,) = struct.unpack_from("<Q", image, 0x28)
    size, count, names = struct.unpack_from("<HHH", image, 0x3A)
    heads = [struct.unpack_from("<IIQQQQII", image, table + n * size) for n in range(count)]
    for name, _, _, _, start, length, _, info in heads:
        at = heads[names][4] + name
        yield image[at : image.index(0, at)].decode(), (image[start : start + length], info)


class Kernel:
    """One function of a cubin."""

    def __init__(self, image, name):
        sections = dict(sections_of(image))
        code, symbol = next(
            own for key, own in sections.items() if re.match(rf"\.text.*{name}", key)
        )
        opcodes = [word & 0xFFF for word, _ in struct.iter_unpack("<QQ", code)]
        self.instructions = sum(opcode != NOP for opcode in opcodes)
        facts, at, info = {}, 0, sections[".nv.info"][0]
        while at < len(info):
            form, attribute, length = struct.unpack_from("<BBH", info, at)
            length *= form == 4
            if length == 8:
                owner, value = struct.unpack_from("<II", info, at + 4)
                facts[attribute, owner] = value
            at += 4 + length
        self.registers = facts[REGISTERS, symbol & 0xFFFFFF]
        self.frame = facts[FRAME, symbol & 0xFFFFFF]
        self.calls_sine = re.search(rb"yku_(sin|cos)\b", image) is not None


def compile_kernels(command):
    """An entry of the kernel cache is a cubin, and then its source."""
    with tempfile.TemporaryDirectory() as cache:
        settings = {"XDG_CACHE_HOME": cache, "YOKE_KERNEL_CACHE_BYTES": "", "YOKE_CUDA_CHECK": "90"}
        environment = os.environ | settings | {"YOKE_DEVICES": "cpu:1", "YOKE_COMPILE": "off"}
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        images = [path.read_bytes() for path in Path(cache, "yoke/kernels").glob("?" * 16)]
    kernels = [Kernel(image, "yk_main") for image in images if image[18] == EM_CUDA]
    assert kernels, command
    return kernels


def check_jacobi():
    with tempfile.NamedTemporaryFile() as cubin:
        options = ["-x", "cu", "-w", "-cubin", "-arch=sm_90", "--fmad=false"]
        subprocess.run([NVCC, *options, HAND_WRITTEN, "-o", cubin.name], check=True)
        peer = Kernel(Path(cubin.name).read_bytes(), "jacobi")
    (own,) = compile_kernels([JACOBI, "[jacobi]"])
    print(f"Jacobi: {own.registers} registers, {own.instructions} instructions")
    print(f"By hand: {peer.registers} registers, {peer.instructions} instructions")
    assert own.registers <= 32
    assert 20 < own.instructions <= 1.3 * peer.instructions


def check_spills(app):
    # Its kernels are those of other apps.
    if app == "mix":
        return []
    kernels = compile_kernels([YOKE, "run", app, *SMALL.get(app, "--size 32").split()])
    print(f"{app}: {[kernel.registers for kernel in kernels]} registers")
    for kernel in kernels:
        assert kernel.frame <= SINE_FRAME * kernel.calls_sine, f"{app} has a stack frame"
    return kernels


def check_threads(app, registers):
    """The stand-in has two multiprocessors, and an H100 132, each with 65,536 registers."""
    resident = min(2048, 65536 // (-(-registers // 8) * 8) // 256 * 256) * 132 // 2
    with tempfile.NamedTemporaryFile("r") as log:
        settings = {"STAND_IN_LAUNCHES": log.name, "STAND_IN_RESIDENT_THREADS": str(resident)}
        subprocess.run(
            [YOKE, "run", app, "--devices", "cuda:1", *USUAL[app].split()],
            env=os.environ | settings | {"LD_PRELOAD": STAND_IN},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        threads = max(map(int, log))
    print(f"{app}: {threads} threads")
    assert threads > 100000


def main():
    check_jacobi()
    listed = subprocess.check_output([YOKE, "list"], text=True).split("Schedulers")[0]
    apps = re.findall(r"^  ([a-z]\w*) ", listed, re.MULTILINE)
    assert set(USUAL) < set(apps)
    for app in apps:
        kernels = check_spills(app)
        if app in USUAL:
            check_threads(app, max(kernel.registers for kernel in kernels))


main()
