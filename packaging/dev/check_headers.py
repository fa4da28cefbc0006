"""Usage: check_headers.py BUILD_DIR < HEADERS

Compiles each header by itself, unless it has passed with the same inputs before, in any checkout.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

from includes import reached_from

# Headers that include the same ones of these form a group. The system's headers that all of a group
# include anyway are precompiled, so one that a header lacks is still missed.
COSTLY = {"boost/asio/awaitable.hpp", "boost/system/result.hpp", "chrono", "filesystem", "gmock/gmock.h", "variant"}
FEWEST_WORTH_PRECOMPILING = 3


def compiler_of(build: Path) -> list[str]:
    """With the build's definitions and include paths. clang reads precompiled headers faster than g++."""
    entries = json.loads((build / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if "/stoker_platform.dir/" in entry["command"]))
    command = [words[0] if "mingw32" in words[0] else "clang++-19"]
    for before, word in pairwise(words):
        if word.startswith(("-D", "-I", "-std=", "-isystem")) or before == "-isystem":
            command.append("-I." if word == f"-I{Path.cwd()}" else word)
    return command


def system_state() -> str:
    query = "dpkg-query --show 'lib*-dev' 'nlohmann*' 'clang-19' 'g++*'"
    return subprocess.run(query, shell=True, capture_output=True, text=True, check=False).stdout or time.strftime("%F")


def stamp_name(header: str, tools: str) -> str:
    digest = hashlib.sha256(f"{tools}\0{header}".encode())
    for file in [__file__, *sorted(reached_from(header)[0])]:
        digest.update(hashlib.sha256(Path(file).read_bytes()).digest())
    return digest.hexdigest()


def check_group(compiler: list[str], stamps: dict[str, Path], pool: ThreadPoolExecutor) -> bool:
    def passes(header: str) -> bool:
        done = subprocess.run(
            [*compiler, *options, "-fsyntax-only", "-xc++", "-"],
            input=f'#include "{header}"\n' * 2,  # Twice, for its #pragma once.
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == 0:
            stamps[header].touch()
        else:
            errors = [line for line in done.stderr.splitlines() if "error" in line]
            print("\n  ".join([f"{header} does not compile by itself:", *errors[:3]]), file=sys.stderr)
        return done.returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        options = []
        shared = set.intersection(*(reached_from(header)[1] for header in stamps))
        if shared and len(stamps) >= FEWEST_WORTH_PRECOMPILING and compiler[0].startswith("clang"):
            # The standard ones first: Boost 1.81's awaitable.hpp needs <utility> before it.
            names = sorted(shared, key=lambda name: ("." in name, name))
            source = Path(folder, "shared.hpp")
            source.write_text("".join(f"#include <{name}>\n" for name in names))
            options = ["-include-pch", f"{source}.pch"]
            subprocess.run([*compiler, "-fpch-instantiate-templates", source, "-o", options[1]], check=True)
        passed = list(pool.map(passes, stamps))
    return all(passed)


def main(build: Path, headers: list[str]) -> bool:
    compiler = compiler_of(build)
    tools = shlex.join(compiler) + system_state()
    cache = Path(os.environ.get("DEV_CACHE", build), "headers")
    cache.mkdir(parents=True, exist_ok=True)
    groups: dict[frozenset[str], dict[str, Path]] = defaultdict(dict)
    for header in headers:
        stamp = cache / stamp_name(header, tools)
        if not stamp.exists():
            groups[frozenset(COSTLY & reached_from(header)[1])][header] = stamp
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = [check_group(compiler, stamps, pool) for stamps in groups.values()]
    return all(passed)


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), sys.stdin.read().splitlines()) else 1)
