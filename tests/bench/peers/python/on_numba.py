"""The stencils in Numba: parallel loops over rows, with sizes that are known when compiled."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import problems
from numba import njit, prange
from numpy.typing import DTypeLike
from problems import DIAGONAL, RADIUS, SIDE, SMALL_SIDE, WAVE_SIDE, WEIGHT, Array, Workload

PLANES, ROWS, COLUMNS = problems.HIMENO_SHAPE
OMEGA = np.float32(problems.OMEGA)
W0, W1, W2, W3, W4 = np.float32(problems.WAVE_WEIGHTS)
WAVE_BLOCK = 32  # rows

parallel = njit(parallel=True, fastmath=True, error_model="numpy")
serial = njit(fastmath=True, error_model="numpy")

# Numba tests for a negative index unless it can see that there is none. So each inner loop is a
# function of its own, which counts from 0.


@serial
def jacobi_row(u: Array, out: Array, i: int) -> None:
    above, here, below, row = u[i - 1], u[i], u[i + 1], out[i]
    for j in range(SIDE - 2):
        row[j + 1] = 0.25 * (above[j + 1] + below[j + 1] + here[j] + here[j + 2])


@parallel
def jacobi(u: Array, out: Array) -> None:
    for i in prange(1, SIDE - 1):
        jacobi_row(u, out, i)


@serial
def residual_row(u: Array, out: Array, i: int) -> float:
    above, here, below, row = u[i - 1], u[i], u[i + 1], out[i]
    squares = 0.0
    for j in range(SMALL_SIDE - 2):
        value = 0.25 * (above[j + 1] + below[j + 1] + here[j] + here[j + 2])
        squares += (value - here[j + 1]) ** 2
        row[j + 1] = value
    return squares


@parallel
def residual(u: Array, out: Array) -> float:
    squares = 0.0
    for i in prange(1, SMALL_SIDE - 1):
        squares += residual_row(u, out, i)
    return squares


@serial
def helmholtz_row(u: Array, out: Array, f: Array, i: int) -> float:
    above, here, below, row, source = u[i - 1], u[i], u[i + 1], out[i], f[i]
    squares = 0.0
    for j in range(SIDE - 2):
        neighbours = above[j + 1] + below[j + 1] + here[j] + here[j + 2]
        correction = (neighbours * WEIGHT + DIAGONAL * here[j + 1] - source[j + 1]) / DIAGONAL
        row[j + 1] = here[j + 1] - correction
        squares += correction * correction
    return squares


@parallel
def helmholtz(u: Array, out: Array, f: Array) -> float:
    squares = 0.0
    for i in prange(1, SIDE - 1):
        squares += helmholtz_row(u, out, f, i)
    return squares


@njit(fastmath=True, inline="always")
def himeno_changes(p: Array, fields: tuple[Array, ...], i: int, j: int, changes: Array) -> None:
    a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, boundary, source = fields
    for before in range(COLUMNS - 2):
        k, after = before + 1, before + 2
        xy = p[i + 1, j + 1, k] - p[i + 1, j - 1, k] - p[i - 1, j + 1, k] + p[i - 1, j - 1, k]
        yz = p[i, j + 1, after] - p[i, j + 1, before] - p[i, j - 1, after] + p[i, j - 1, before]
        xz = p[i + 1, j, after] - p[i + 1, j, before] - p[i - 1, j, after] + p[i - 1, j, before]
        total = a0[i, j, k] * p[i + 1, j, k] + a1[i, j, k] * p[i, j + 1, k]
        total += a2[i, j, k] * p[i, j, after]
        total += b0[i, j, k] * xy + b1[i, j, k] * yz + b2[i, j, k] * xz
        total += c0[i, j, k] * p[i - 1, j, k] + c1[i, j, k] * p[i, j - 1, k]
        total += c2[i, j, k] * p[i, j, before] + source[i, j, k]
        changes[before] = (total * a3[i, j, k] - p[i, j, k]) * boundary[i, j, k]


@serial
def himeno_plane(p: Array, out: Array, fields: tuple[Array, ...], i: int) -> float:
    changes = np.empty(COLUMNS - 2, np.float32)
    gosa = 0.0
    for j in range(1, ROWS - 1):
        himeno_changes(p, fields, i, j, changes)
        squares = np.float32(0)
        for k in range(COLUMNS - 2):
            out[i, j, k + 1] = p[i, j, k + 1] + OMEGA * changes[k]
            squares += changes[k] * changes[k]
        gosa += float(squares)
    return gosa


@parallel
def himeno(p: Array, out: Array, fields: tuple[Array, ...]) -> float:
    gosa = 0.0
    for i in prange(1, PLANES - 1):
        gosa += himeno_plane(p, out, fields, i)
    return gosa


@njit(fastmath=True, inline="always")
def ring(u: Array, i: int, j: int, k: int, by: int) -> Any:
    along_rows = u[i, j - by, k] + u[i, j + by, k] + u[i, j, k - by] + u[i, j, k + by]
    return u[i - by, j, k] + u[i + by, j, k] + along_rows


@serial
def wave_row(u: Array, other: Array, speed: Array, i: int, j: int) -> None:
    for inside in range(WAVE_SIDE - 2 * RADIUS):
        k = inside + RADIUS
        here = u[i, j, k]
        laplacian = W0 * here + W1 * ring(u, i, j, k, 1) + W2 * ring(u, i, j, k, 2)
        laplacian += W3 * ring(u, i, j, k, 3) + W4 * ring(u, i, j, k, 4)
        other[i, j, k] = here + here - other[i, j, k] + speed[i, j, k] * laplacian


@parallel
def wave(u: Array, other: Array, speed: Array) -> None:
    for block in prange((WAVE_SIDE - 2 * RADIUS) // WAVE_BLOCK):
        for i in range(RADIUS, WAVE_SIDE - RADIUS):
            for j in range(WAVE_BLOCK):
                wave_row(u, other, speed, i, RADIUS + block * WAVE_BLOCK + j)


def placed(values: Array, dtype: DTypeLike) -> Array:
    array = problems.allocate(values.shape, dtype)
    array[...] = values
    return array


class Sweeps:
    """`sweep` takes two buffers and `others`, and may return a sum."""

    def __init__(self, sweep: Callable[..., Any], initial: Array, *others: object) -> None:
        self.sweep, self.others = sweep, others
        self.now, self.next = placed(initial, initial.dtype), placed(initial, initial.dtype)
        self.sum: float | None = None

    def run(self, passes: int) -> None:
        for _ in range(passes):
            self.sum = self.sweep(self.now, self.next, *self.others)
            self.now, self.next = self.next, self.now

    def result(self) -> list[Array]:
        return [self.now] if self.sum is None else [np.array([self.sum]), self.now]


def make(loop: str) -> Workload:
    if loop == "jacobi":
        return Sweeps(jacobi, problems.noise((SIDE, SIDE), 0).astype(np.float64))
    if loop == "residual":
        return Sweeps(residual, problems.noise((SMALL_SIDE, SMALL_SIDE), 0).astype(np.float64))
    if loop == "helmholtz":
        source = placed(problems.helmholtz_source(), np.float64)
        return Sweeps(helmholtz, np.zeros((SIDE, SIDE)), source)
    if loop == "himeno":
        grids = (np.full(problems.HIMENO_SHAPE, value) for value in problems.COEFFICIENTS)
        fields = tuple(placed(grid, np.float32) for grid in grids)
        return Sweeps(himeno, problems.himeno_pressure(), fields)
    if loop == "wave":
        speed = placed(problems.wave_speed(), np.float32)
        return Sweeps(wave, problems.noise(speed.shape, 0), speed)
    raise ValueError(f"no loop is named {loop}")
