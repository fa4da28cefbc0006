"""Runs an action's probes, and compares what they see with the recorded answers.

The answers are recorded from the real action, so the built-in one passes only if no probe can tell
the two apart. Each action has a folder here, named as its repository is, without the owner:

  NAME.yml      A workflow that uses no other action. Its steps print what they see after "> ".
  NAME.answers  For each job its name and conclusion, and then those lines. --record writes it.
  prepare.sh    Optional, and run before each probe. NAME.sh, optional too, is run after it.

Each probe has a new folder $BOX, with the home, the runner's folder and tool cache ($BOX/tools),
and the project, in which the scripts and `stoker run` start. Jobs run one at a time. $BOX/bin is
first on PATH. $BOX/shared is the only other place there that a fresh machine shows, and lets a job
write to. The server is $DEPOT: e2e/depot.py on $BOX/server, with "right-token" as its token, and
in channels/ the conda channel of $DEV_CACHE. An answer has $BOX and $DEPOT in place of their values.

The scripts are bash, with -eu and their own folder in $PROBES. They may add NAME=value lines to the
file $PROBE_ENV, for the runner's environment, and lines to $PROBE_ARGUMENTS, one for each further
argument of `stoker run`. One that lacks a tool says so and exits with 77, which skips the probe,
and fails it in CI. `need PROGRAM...` and `need_conda_forge` do that.
"""

import argparse
import difflib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77
SECONDS_FOR_A_PROBE = 600
SCRIPT = f"""
need() {{
  for program; do command -v "$program" >/dev/null || {{ echo "It needs $program"; exit {SKIPPED}; }}; done
}}
need_conda_forge() {{
  need micromamba
  [[ -e $BOX/server/channels ]] || {{ echo "It needs the conda channel of ./dev test"; exit {SKIPPED}; }}
}}
source "$0"
"""


class Skip(Exception):
    """A tool is missing."""


@dataclass
class Options(argparse.Namespace):
    stoker: Path = Path()
    action: str = ""
    isolation: str = "host"
    real: Path | None = None
    record: bool = False
    only: str = "*"


@contextmanager
def depot(folder: Path) -> Iterator[str]:
    (folder / "token").write_text("right-token")
    channels = Path(os.environ.get("DEV_CACHE", "/nonexistent"), "channels")
    if (channels / "complete").is_file():
        (folder / "channels").symlink_to(channels)
    command = [sys.executable, "-B", str(HERE.parent / "e2e/depot.py")]
    home = {"PATH": os.environ["PATH"], "HOME": str(folder.parent / "home")}
    with subprocess.Popen(command, cwd=folder, env=home, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield f"http://127.0.0.1:{server.stdout.readline().split()[-1]}"
        finally:
            server.kill()


def environment_for(box: Path, url: str, options: Options) -> dict[str, str]:
    reports = f"log_path='{box}/shared/sanitizer-report'"
    return {
        "PATH": f"{box}/bin:{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "HOME": f"{box}/home",
        "TMPDIR": f"{box}/tmp",
        "BOX": str(box),
        "DEPOT": url,
        "RUNNER_TOOL_CACHE": f"{box}/tools",
        "STOKER_DIR": f"{box}/runner",
        "STOKER_SLOTS": "1",
        "STOKER_ISOLATION": options.isolation,
        "STOKER_BUILTIN_ACTIONS": "false" if options.real else "true",
        "STOKER_PASS_ENV": "*",
        "STOKER_SHARED_PATHS": f"{box}/shared",
        "STOKER_NODE_URL": "none",
        "STOKER_MICROMAMBA_URL": "none",
        "STOKER_PYTHON_MANIFEST_URL": "none",
        "CONDA_CHANNEL_ALIAS": f"{url}/channels",
        "MAMBA_CHANNEL_ALIAS": f"{url}/channels",
        "GIT_ALLOW_PROTOCOL": "file:http",
        "ASAN_OPTIONS": reports,
        "TSAN_OPTIONS": reports,
        "UBSAN_OPTIONS": reports,
    }


def prepare(probe: Path, box: Path, environment: dict[str, str]) -> list[str]:
    """Runs the probe's scripts. Adds their variables to `environment`, and gives their arguments."""
    variables, arguments = box / "variables", box / "arguments"
    variables.touch()
    arguments.touch()
    own = {"PROBES": str(probe.parent), "PROBE_ENV": str(variables), "PROBE_ARGUMENTS": str(arguments)}
    for script in filter(Path.is_file, (probe.with_name("prepare.sh"), probe.with_suffix(".sh"))):
        ended = subprocess.run(
            ["bash", "-euc", SCRIPT, script], cwd=box / "project", env=environment | own, check=False
        )
        if ended.returncode == SKIPPED and not os.environ.get("CI"):
            raise Skip
        ended.check_returncode()
        environment.update(re.findall(r"^(\w+)=(.*)$", variables.read_text(), re.MULTILINE))
    return arguments.read_text().splitlines()


def serve_real_action(probe: Path, clone: Path, box: Path) -> None:
    for repository in set(re.findall(rf"uses: *([\w.-]+/{probe.parent.name})@", probe.read_text())):
        command = ["git", "clone", "--quiet", "--mirror", "--shared", str(clone)]
        subprocess.run([*command, box / "server" / repository / ".git"], check=True)


def answers_in(report: Path) -> Iterator[str]:
    for job in json.loads(report.read_text())["jobs"]:
        yield f"[{job['name']}] {job['conclusion']}\n"
        log = Path(job["log"]).read_text() if job.get("log") else ""
        yield from (f"{line.rstrip()}\n" for line in re.findall(r"^\S+Z > (.*)$", log, re.MULTILINE))


def observe(probe: Path, box: Path, options: Options) -> tuple[str, str]:
    """Gives the probe's answers, and all that stoker printed."""
    for name in ("bin", "home", "project", "server", "shared", "tmp", "tools"):
        (box / name).mkdir()
    (box / "home/.gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    with depot(box / "server") as url:
        environment = environment_for(box, url, options)
        arguments = prepare(probe, box, environment)
        if probe.parent.name == "checkout":  # A local run's guard against pushes is none of the action's work.
            arguments.append("--allow-push")
        if options.real:
            serve_real_action(probe, options.real.resolve(), box)
        report = box / "report.json"
        ended = subprocess.run(
            [options.stoker.resolve(), "run", probe, "--server-url", url, "--report", report, *arguments],
            cwd=box / "project",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=SECONDS_FOR_A_PROBE,
            check=False,
        )
    faults = "".join(file.read_text() for file in box.glob("shared/sanitizer-report*"))
    if faults or not report.is_file():
        sys.exit(f"{ended.stdout}{faults}{probe.name}: stoker ended with {ended.returncode}")
    return "".join(answers_in(report)).replace(str(box), "$BOX").replace(url, "$DEPOT"), ended.stdout


def check(probe: Path, options: Options) -> bool:
    with tempfile.TemporaryDirectory(prefix="probe-", ignore_cleanup_errors=True) as box:
        seen, output = observe(probe, Path(box).resolve(), options)
    answers = probe.with_suffix(".answers")
    if options.record:
        answers.write_text(seen)
        print(f"{output}{probe.name}: recorded")
        return True
    recorded = answers.read_text()
    if seen != recorded:
        print(output)
        lines = recorded.splitlines(keepends=True), seen.splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, answers.name, "seen"))
    print(f"{probe.name}: {'the same' if seen == recorded else 'DIFFERENT'}", flush=True)
    return seen == recorded


def leave_the_network() -> None:
    """A real action downloads what it likes, so this starts again with loopback alone."""
    if os.environ.get("PROBE_IS_OFFLINE"):
        return
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    start = ["sh", "-ec", 'ip link set lo up; exec "$@"', "-", sys.executable, "-B", *sys.argv]
    os.execvpe("unshare", ["unshare", "--net", *as_root, *start], os.environ | {"PROBE_IS_OFFLINE": "1"})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stoker", type=Path)
    parser.add_argument("action", choices=sorted({file.parent.name for file in HERE.glob("*/*.yml")}))
    parser.add_argument("--isolation", choices=("host", "fresh"))
    parser.add_argument("--real", type=Path, metavar="CLONE", help="use the action in this git repository")
    parser.add_argument("--record", action="store_true", help="write the answers; needs --real")
    parser.add_argument("--only", metavar="PATTERN", help="run the probes of these names")
    options = parser.parse_args(namespace=Options())
    if options.record and not options.real:
        parser.error("only the real action's answers are recorded. Add --real CLONE.")
    probes = sorted((HERE / options.action).glob(f"{options.only}.yml"))
    if not probes:
        parser.error(f"{options.action} has no probe '{options.only}'")
    if options.real:
        leave_the_network()
    results = []
    for probe in probes:
        try:
            results.append(check(probe, options))
        except Skip:
            print(f"{probe.name}: skipped")
    if not all(results):
        return 1
    return 0 if len(results) == len(probes) else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
