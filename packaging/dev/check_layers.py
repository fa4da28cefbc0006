"""Usage: check_layers.py < FILES

Checks that includes point one way. A library may include only those that the build adds before it,
and its subfolders may not include each other in a circle.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from includes import includes_of

# The worker holds none of a queue's credentials, and a queue runs no step.
APART = {"agent/worker", "agent/queue"}


def libraries_in_order(folder: Path = Path()) -> Iterator[str]:
    for name in re.findall(r"^\s*add_subdirectory\((\w+)\)", (folder / "CMakeLists.txt").read_text(), re.MULTILINE):
        if name == "agent":
            yield from libraries_in_order(folder / name)
        else:
            yield (folder / name).as_posix()


def library_and_subfolder(file: str) -> tuple[str, str | None]:
    folders = file.split("/")[:-1]
    depth = 2 if file.startswith("agent/") else 1
    return "/".join(folders[:depth]), "/".join(folders[: depth + 1]) if len(folders) > depth else None


def findings(files: list[str]) -> Iterator[str]:
    order = list(libraries_in_order())
    places: dict[str, dict[str, str]] = defaultdict(dict)  # Where one subfolder first includes another.
    for file in files:
        library, subfolder = library_and_subfolder(file)
        if library not in order:
            yield f"{file}: no CMakeLists.txt adds {library}, so it has no place in the order"
            continue
        for include in includes_of(file):
            if not include.is_ours:
                continue
            other, other_subfolder = library_and_subfolder(include.name)
            place = f"{file}:{include.line}: includes {include.name}"
            if {library, other} == APART:
                yield f"{place}, but {library} and {other} never include each other"
            elif other not in order[: order.index(library) + 1]:
                yield f"{place}, but {other} does not come before {library}"
            elif library == other and subfolder and other_subfolder and subfolder != other_subfolder:
                places[subfolder].setdefault(other_subfolder, place)
    yield from circles(places)


def circles(places: dict[str, dict[str, str]]) -> Iterator[str]:
    while True:
        try:
            graphlib.TopologicalSorter(places).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            steps = [places[user].pop(used) for user, used in pairwise(circle)]
            yield "\n  ".join([f"a circle: {' -> '.join(circle)}", *steps])


if __name__ == "__main__":
    sys.exit("\n".join(findings(sys.stdin.read().splitlines())) or None)
