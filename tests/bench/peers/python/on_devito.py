"""The stencils in Devito. A grid is the points that change, and a halo is the fixed border."""

from __future__ import annotations

from typing import Any

import numpy as np
import problems
from devito import Buffer, Eq, Function, Grid, Inc, Operator, TimeFunction
from devito.data.allocators import AbstractMemoryAllocator
from devito.types import Symbol
from numpy.typing import DTypeLike
from problems import DIAGONAL, SIDE, SMALL_SIDE, WEIGHT, Array, Workload



class Allocator(AbstractMemoryAllocator):
    def alloc(
        self, shape: tuple[int, ...], dtype: DTypeLike, padding: int = 0
    ) -> tuple[Array, tuple[()]]:
        return problems.allocate(shape, dtype), ()

    def free(self) -> None:
        """The memory goes with its array."""


class Sweeps:
    def __init__(self, initial: Array, radius: int = 1) -> None:
        self.radius = radius
        inside = tuple(extent - 2 * radius for extent in initial.shape)
        self.grid = Grid(shape=inside, dtype=initial.dtype.type)
        self.u = TimeFunction(
            name="u", grid=self.grid, space_order=radius, save=Buffer(2), allocator=Allocator()
        )
        self.u.data_with_halo[:] = initial
        self.sums: Any = None
        self.parity = 0

    def field(self, name: str, values: Array | float) -> Any:
        field = Function(name=name, grid=self.grid, space_order=self.radius, allocator=Allocator())
        field.data_with_halo[:] = values
        return field

    def at(self, *offsets: int) -> Any:
        place = (axis + offset for axis, offset in zip(self.grid.dimensions, offsets))
        return self.u[(self.grid.stepping_dim, *place)]

    def neighbours(self) -> Any:
        return self.at(-1, 0) + self.at(1, 0) + self.at(0, -1) + self.at(0, 1)

    def compile(self, equations: list[Any], block: tuple[int, ...]) -> Sweeps:
        """The callers' blocks were the fastest of a search on Zen 5."""
        self.operator = Operator(equations, opt=("advanced", {"blockrelax": True}))
        self.blocks = {f"{axis}0_blk0_size": size for axis, size in zip("xyz", block)}
        return self

    def relax(self, change: Any, factor: float, block: tuple[int, ...]) -> Sweeps:
        """Adds `factor` times `change` to u, and sums the squares of `change`."""
        step, dtype = self.grid.stepping_dim, self.grid.dtype
        self.sums = TimeFunction(name="sums", dimensions=(step,), shape=(2,), dtype=np.float64)
        kept, total = Symbol(name="change", dtype=dtype), Symbol(name="total", dtype=np.float64)
        equations = [
            Eq(total, 0, implicit_dims=step),
            Eq(kept, change),
            Eq(self.u.forward, self.u + factor * kept),
            Inc(total, kept * kept, implicit_dims=self.u.dimensions),
            Eq(self.sums.forward, total),
        ]
        return self.compile(equations, block)

    def run(self, passes: int) -> None:
        self.operator.apply(time_m=self.parity, time_M=self.parity + passes - 1, **self.blocks)
        self.parity = (self.parity + passes) % 2

    def result(self) -> list[Array]:
        sums = [] if self.sums is None else [np.array([self.sums.data[self.parity]])]
        return [*sums, np.asarray(self.u.data_with_halo[self.parity])]


def jacobi() -> Sweeps:
    sweeps = Sweeps(problems.noise((SIDE, SIDE), 0).astype(np.float64))
    return sweeps.compile([Eq(sweeps.u.forward, sweeps.neighbours() / 4)], (128, SIDE - 2))


def residual() -> Sweeps:
    sweeps = Sweeps(problems.noise((SMALL_SIDE, SMALL_SIDE), 0).astype(np.float64))
    return sweeps.relax(sweeps.neighbours() / 4 - sweeps.u, 1, (128, 256))


def helmholtz() -> Sweeps:
    sweeps = Sweeps(np.zeros((SIDE, SIDE)))
    f = sweeps.field("f", problems.helmholtz_source())
    correction = sweeps.neighbours() * (WEIGHT / DIAGONAL) + sweeps.u - f / DIAGONAL
    return sweeps.relax(correction, -1, (128, SIDE - 2))


def himeno() -> Sweeps:
    sweeps = Sweeps(problems.himeno_pressure())
    fields = [sweeps.field(f"c{slot}", value) for slot, value in enumerate(problems.COEFFICIENTS)]
    a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, boundary, source = fields
    p = sweeps.at
    total = a0 * p(1, 0, 0) + a1 * p(0, 1, 0) + a2 * p(0, 0, 1)
    total += b0 * (p(1, 1, 0) - p(1, -1, 0) - p(-1, 1, 0) + p(-1, -1, 0))
    total += b1 * (p(0, 1, 1) - p(0, 1, -1) - p(0, -1, 1) + p(0, -1, -1))
    total += b2 * (p(1, 0, 1) - p(1, 0, -1) - p(-1, 0, 1) + p(-1, 0, -1))
    total += c0 * p(-1, 0, 0) + c1 * p(0, -1, 0) + c2 * p(0, 0, -1) + source
    return sweeps.relax((total * a3 - sweeps.u) * boundary, problems.OMEGA, (63, 126, 254))


def wave() -> Sweeps:
    sweeps = Sweeps(problems.noise((problems.WAVE_SIDE,) * 3, 0), problems.RADIUS)
    speed = sweeps.field("speed", problems.wave_speed())
    u, at = sweeps.u, sweeps.at
    laplacian = problems.WAVE_WEIGHTS[0] * u
    for by, weight in enumerate(problems.WAVE_WEIGHTS[1:], 1):
        laplacian += weight * sum(at(d, 0, 0) + at(0, d, 0) + at(0, 0, d) for d in (-by, by))
    return sweeps.compile([Eq(u.forward, 2 * u - u.backward + speed * laplacian)], (64, 32, 256))


def make(loop: str) -> Workload:
    makers = (jacobi, residual, helmholtz, himeno, wave)
    return {maker.__name__: maker for maker in makers}[loop]()
