#!/usr/bin/env python3
"""embed_headers.py INCLUDE_FOLDER OUTPUT DEPFILE

Writes C that holds yoke/kernel.h, and the headers of Yoke's that it includes, as one text."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def lines_of(folder: Path, name: str, seen: list[str]) -> Iterator[str]:
    seen.append(name)
    yield f'#line 1 "{name}"'
    for number, line in enumerate((folder / name).read_text("utf-8").splitlines(), 1):
        included = re.match(r"#include <(yoke/.*)>", line)
        if not included:
            yield line
            continue
        if included[1] not in seen:
            yield from lines_of(folder, included[1], seen)
        yield f'#line {number + 1} "{name}"'


def main(folder: str, output: str, depfile: str) -> None:
    seen: list[str] = []
    with open(output, "w", encoding="ascii") as file:
        file.write("const char yk_kernel_headers[] = {\n")
        for line in lines_of(Path(folder), "yoke/kernel.h", seen):
            file.write("".join(f"'\\{byte:o}'," for byte in f"{line}\n".encode()) + "\n")
        file.write("0};\n")
    paths = [str(Path(folder) / name).replace(" ", "\\ ") for name in seen]
    Path(depfile).write_text(f"{output}: {' '.join(paths)}\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
