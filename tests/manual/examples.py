"""The programs in docs/examples, against serial versions, physics, and what their page shows."""

import cmath
import math
import os
import re
import subprocess
from collections import defaultdict

import mesh_serial
import multigrid_serial
from pages import ROOT, blocks, read
from running import BOTH, CHECKED, CORES, OPENCL, RANKS, Case, Way, main

EXAMPLES = ROOT / "docs/examples"
TILED = Way("cpu:2", 1, {"YOKE_CACHE_BYTES": "8192"})
WAYS = [CORES, TILED, OPENCL, BOTH, RANKS, Way("cpu:1", 4), BOTH._replace(ranks=2)]


def program(name):
    return os.path.join(os.environ["TEST_PROGRAMS"], name)


def shown(name):
    return blocks(read(EXAMPLES / "README.md").partition(f"## {name}.c\n")[2])[0].text


def numbers(path):
    return [float(word) for word in read(path).split()]


def strongest_frequency(samples, interval, candidates):
    last = len(samples) - 1
    tapered = [value * math.sin(math.pi * n / last) ** 2 for n, value in enumerate(samples)]

    def strength(omega):
        return abs(sum(x * cmath.exp(1j * omega * interval * n) for n, x in enumerate(tapered)))

    return max(candidates, key=strength)


class Examples(Case):
    def assert_close(self, values, expected):
        self.assertEqual(len(values), len(expected))
        bound = 1e-12 * max(map(abs, expected))
        self.assertTrue(all(abs(a - b) < bound for a, b in zip(values, expected)))

    def check_every_way(self, name, files, kernel, ways):
        for way in ways:
            with self.subTest(way=way):
                folder = self.new_folder()
                done = self.run_in(folder, program(name), way)
                self.assertEqual(done.stdout, shown(name))
                self.assertCountEqual(os.listdir(folder), files)
                for file, expected in files.items():
                    self.assert_close(numbers(folder / file), expected)
                if way is BOTH:
                    self.assertRegex(done.stderr, rf"{kernel} +cpu0 +[1-9].*\n +opencl0 +[1-9]")

    def test_no_program_is_left_out(self):
        programs = [path.stem for path in EXAMPLES.glob("*.c") if "int main(" in read(path)]
        self.assertCountEqual(programs, ["fdtd", "mesh", "multigrid"])

    def test_fdtd_matches_the_serial_version(self):
        serial = defaultdict(list)
        text = subprocess.check_output(program("fdtd_serial"), encoding="utf-8", timeout=120)
        for line in text.splitlines():
            name, value = line.split()
            serial[name].append(float(value))
        energies = [f"{energy:.6f}" for energy in serial.pop("energy")]
        self.assertEqual(re.findall(r"energy (\S+)", shown("fdtd")), energies)
        self.check_every_way("fdtd", serial, "ampere", WAYS)

    def test_fdtd_rings_at_the_lowest_mode_of_the_box(self):
        folder = self.new_folder()
        self.run_in(folder, program("fdtd"), CORES)
        after_the_pulse = numbers(folder / "probe.txt")[80:]
        # The next modes are above 0.31.
        found = strongest_frequency(after_the_pulse, 0.5, [n / 2000 for n in range(200, 560)])
        self.assertAlmostEqual(found / (math.pi * math.hypot(1 / 24, 1 / 18)), 1, delta=0.005)

    def test_multigrid_matches_the_serial_version_and_converges(self):
        u, residuals = multigrid_serial.solve()
        nx, ny = multigrid_serial.NX, multigrid_serial.NY
        points = [(i, j) for i in range(nx + 1) for j in range(ny + 1)]
        error = max(abs(u[point] - multigrid_serial.exact(*point)) for point in points)
        # The maximum principle's bound on a strip of width 1, where u_xxxx is below 31.1.
        self.assertLess(error, multigrid_serial.H**2 / 96 * 31.1)
        for before, after in zip(residuals, residuals[1:]):
            self.assertLess(after, before / 20)
        lines = [f"cycle {n}: residual {norm:.3e}" for n, norm in enumerate(residuals, 1)]
        self.assertEqual(shown("multigrid").splitlines(), [*lines, f"error: {error:.3e}"])
        files = {"solution.txt": [u[point] for point in points]}
        self.check_every_way("multigrid", files, "relax", [*WAYS, CHECKED])

    def test_mesh_matches_the_serial_version(self):
        self.assertEqual(shown("mesh").splitlines(), list(mesh_serial.lines()))
        self.check_every_way("mesh", {}, "edge_fluxes", [*WAYS, CHECKED])

    def test_mesh_sends_little_but_its_ghosts(self):
        way = Way("cpu:1", 4, {"YOKE_REPORT": "1"})
        done = self.run_in(self.new_folder(), program("mesh"), way)
        megabytes = float(re.search(r"^messages +(\S+) MB", done.stderr, re.MULTILINE)[1])
        # In each step, a ghost's temperature comes and its gain goes back.
        needed = mesh_serial.STEPS * mesh_serial.ghosts(4) * 2 * 8
        self.assertAlmostEqual(megabytes * 1e6 / needed, 1, delta=0.1)

    def test_a_file_that_cannot_be_written_is_reported(self):
        for way in (CORES, OPENCL, RANKS):
            with self.subTest(way=way):
                folder = self.new_folder()
                (folder / "ez-200.txt").mkdir()
                done = self.run_in(folder, program("fdtd"), way, fails=True)
                self.assertIn("cannot create ez-200.txt", done.stderr)


if __name__ == "__main__":
    main()
