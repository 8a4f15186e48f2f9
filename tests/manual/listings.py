"""The manual's C listings. Programs and schedulers must compile without a warning, and a program
must print the next block that has no language."""

import os
import subprocess
import sys
import unittest

from pages import PAGES, ROOT, blocks, read
from running import BOTH, CHECKED, CORES, RANKS, Case, main

COMPILER = sys.argv[1:]
del sys.argv[1:]
LIBRARY = os.environ["TEST_LIBRARY"]
FLAGS = ["-O2", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'runtime/include'}"]


def listings():
    """Yields each one's place and text, and what the page shows before the next listing."""
    for page in PAGES:
        found = blocks(read(page))
        for index, block in enumerate(found):
            if block.language == "c":
                after = next((b for b in found[index + 1 :] if b.language in ("c", "")), block)
                shown = None if after.language else after.text
                yield f"{page.relative_to(ROOT)}:{block.line}", block.text, shown


def is_program(text):
    return "int main(" in text


class Listings(Case):
    def compile(self, text, *flags):
        folder = self.new_folder()
        (folder / "listing.c").write_text(text, encoding="utf-8")
        done = subprocess.run(
            [*COMPILER, *FLAGS, "listing.c", *flags],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return folder

    def check_program(self, text, shown, ways):
        self.assertIsNotNone(shown, "the page does not show what this prints")
        folder = self.compile(text, LIBRARY, f"-Wl,-rpath,{os.path.dirname(LIBRARY)}", "-lm")
        for way in ways if "yk_init" in text else (CORES,):
            with self.subTest(way=way):
                printed = self.run_in(folder, "./a.out", way).stdout
                printers = 1 if "yk_rank(" in text else way.ranks
                self.assertEqual(printed, shown * printers)

    def test_programs_print_what_the_page_shows(self):
        programs = [listing for listing in listings() if is_program(listing[1])]
        self.assertIn("README.md", [place.partition(":")[0] for place, _, _ in programs])
        for place, text, shown in programs:
            # The README's program has too many iterations to check.
            checked = [] if place.startswith("README") else [CHECKED]
            with self.subTest(place):
                self.check_program(text, shown, [CORES, *checked, BOTH, RANKS])

    @unittest.skipIf(any("sanitize" in word for word in COMPILER), "Python cannot load that Yoke")
    def test_python_needs_no_macro(self):
        found = blocks(read(ROOT / "docs/bindings.md"))
        listing, shown = next(
            pair for pair in zip(found, found[1:]) if pair[0].language == "python"
        )
        folder = self.new_folder()
        script = folder / "listing.py"
        text = listing.text.replace("libyoke.so.0", LIBRARY)
        script.write_text(f"#!{sys.executable}\n{text}", encoding="utf-8")
        script.chmod(0o700)
        for way in (CORES, CHECKED, BOTH):
            with self.subTest(way=way):
                self.assertEqual(self.run_in(folder, script, way).stdout, shown.text)

    def test_schedulers_compile(self):
        schedulers = [each for each in listings() if "#include <yoke/scheduler.h>" in each[1]]
        self.assertIn(read(ROOT / "docs/examples/central.c"), [text for _, text, _ in schedulers])
        for place, text, _ in schedulers:
            with self.subTest(place):
                self.compile(text, "-c")


if __name__ == "__main__":
    main()
