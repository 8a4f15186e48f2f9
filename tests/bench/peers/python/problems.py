"""The sizes and inputs of problems.hpp, and arrays that are placed as the OpenMP peers' are."""

from __future__ import annotations

import itertools
import math
import mmap
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

SIDE = 4000
SMALL_SIDE = 256 + 2

ALPHA = 0.0543
WEIGHT = ((SIDE - 1) / 2) ** 2
DIAGONAL = -4 * WEIGHT - ALPHA

HIMENO_SHAPE = (128, 128, 256)
OMEGA = 0.8
# a0 to a3, b0 to b2, c0 to c2, bnd and wrk1
COEFFICIENTS = (1, 1, 1, 1 / 6, 0, 0, 0, 1, 1, 1, 1, 0)

RADIUS = 4
WAVE_SIDE = 256 + 2 * RADIUS
# Of the centre, and of the six points at each distance.
WAVE_WEIGHTS = (-205 / 24, 8 / 5, -1 / 5, 8 / 315, -1 / 560)


class Workload(Protocol):
    def run(self, passes: int) -> None: ...

    def result(self) -> list[Array]: ...


_slots = itertools.count()


def allocate(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros on huge pages. Each array starts 320 bytes later in its page than the one before."""
    count, stagger = math.prod(shape), 320 * next(_slots)
    size = stagger + count * np.dtype(dtype).itemsize
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, count, stagger).reshape(shape)


def noise(shape: tuple[int, ...], stream: int) -> Array:
    bits = np.arange(math.prod(shape), dtype=np.uint64) * np.uint64(8) + np.uint64(stream + 1)
    for _ in range(3):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(32)
    return ((bits >> np.uint64(40)).astype(np.float32) / (1 << 23) - 1).reshape(shape)


def helmholtz_source() -> Array:
    bump = 1 - np.linspace(-1, 1, SIDE) ** 2
    x, y = bump[:, np.newaxis], bump[np.newaxis, :]
    return -ALPHA * x * y - 2 * x - 2 * y


def himeno_pressure() -> Array:
    squares = np.arange(HIMENO_SHAPE[0], dtype=np.float32) ** 2
    return np.broadcast_to((squares / squares[-1]).reshape(-1, 1, 1), HIMENO_SHAPE)


def wave_speed() -> Array:
    return 0.075 + 0.025 * noise((WAVE_SIDE,) * 3, 1)
