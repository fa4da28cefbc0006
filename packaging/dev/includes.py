"""What the project's C++ files include. Paths are relative to the repository's root."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^">]+)')


@dataclass(frozen=True)
class Include:
    line: int
    name: str
    is_ours: bool


@functools.cache
def includes_of(file: str) -> list[Include]:
    found = []
    for number, line in enumerate(Path(file).read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            name = match[2]
            beside = Path(file).parent / name
            if match[1] == '"' and beside.is_file():
                name = beside.resolve().relative_to(Path.cwd()).as_posix()
            found.append(Include(number, name, Path(name).is_file()))
    return found


def reached_from(file: str) -> tuple[set[str], set[str]]:
    """Our files that it reaches, itself among them, and the system's headers that those name."""
    ours, system, pending = {file}, set(), [file]
    while pending:
        for include in includes_of(pending.pop()):
            if not include.is_ours:
                system.add(include.name)
            elif include.name not in ours:
                ours.add(include.name)
                pending.append(include.name)
    return ours, system
