"""Usage: serve.py numba|devito LOOP THREADS SOCKET

Runs a stencil as remote.hpp describes, with a thread bound to each core.
"""

from __future__ import annotations

import importlib
import os
import socket
import struct
import sys
from io import BufferedRWPair

import numpy as np
from problems import Workload

INTEGER = struct.Struct("q")


def answer(request: int, workload: Workload, stream: BufferedRWPair) -> None:
    if request > 0:
        workload.run(request)
        stream.write(INTEGER.pack(0))
    else:
        outputs = workload.result()
        stream.write(INTEGER.pack(len(outputs)))
        for output in outputs:
            stream.write(INTEGER.pack(output.size))
            stream.write(output.astype(np.float64).tobytes())
    stream.flush()


def main(package: str, loop: str, threads: str, path: str) -> None:
    # These are read when the packages and their OpenMP are loaded.
    os.environ.update(
        OMP_NUM_THREADS=threads,
        OMP_PLACES="cores",
        OMP_PROC_BIND="true",
        NUMBA_NUM_THREADS=threads,
        NUMBA_THREADING_LAYER="omp",
        DEVITO_ARCH="gcc",
        DEVITO_LANGUAGE="openmp",
        DEVITO_LOGGING="WARNING",
    )
    workload: Workload = importlib.import_module(f"on_{package}").make(loop)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        stream = connection.makefile("rwb")
        while request := stream.read(INTEGER.size):
            answer(INTEGER.unpack(request)[0], workload, stream)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
