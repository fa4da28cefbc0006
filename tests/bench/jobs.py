"""Usage: jobs.py STOKER [PART...]

Times whole jobs. The parts are "peers" (beside act, if it is installed), "growth" (the usual work and
ten times that), "actions" (a warm checkout, Python and conda) and "soak" (the daemon over 2,000 jobs, and then with 10,000 of history).
"""

import contextlib
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STOKER = os.path.abspath(sys.argv[1])
TESTS = Path(__file__).resolve().parent.parent
CHANNELS = Path(os.environ.get("DEV_CACHE", "/nonexistent"), "channels")
LINE = "tests/test_boiler.py::TestPressure::test_valve[True-device0-123456] PASSED [ 42%]"
# On the machine itself, and with no network.
ACT = ["unshare", "--map-root-user", "--net", "act", "-P", "x=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server", "-W"]


def workflow(scripts, rows=1):
    job = {"runs-on": "x", "steps": [{"run": script} for script in scripts]}
    if rows > 1:
        job["strategy"] = {"matrix": {"n": list(range(rows))}}
    Path("ci.yml").write_text(json.dumps({"on": "push", "jobs": {"t": job}}))
    return "ci.yml"


def secrets(count):
    return [word for n in range(count) for word in ("--secret", f"S{n}={os.urandom(16).hex()}")]


def printing(megabytes):
    return [f"yes '{LINE}' | head -c {megabytes}000000"]


def timed(command, rounds=3):
    """The median in ms."""

    def once():
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(rounds))


def peers():
    runners = {"stoker": [STOKER, "run"]} | ({"act": ACT} if shutil.which("act") else {})
    for name, runner in runners.items():
        one = timed([*runner, workflow(["exit 0"])], 9)
        step = (timed([*runner, workflow(["exit 0"] * 101)]) - one) / 100
        log = timed([*runner, workflow(printing(50)), *secrets(50)])
        print(f"{name:7} one-step job {one:6.1f} ms, one more step {step:4.1f} ms, log {50_000 / log:6.1f} MB/s")


def growth():
    def run(scripts, *options, rows=1):
        return timed([STOKER, "run", workflow(scripts, rows), *options], 1)

    for what, usual, more, measure in [
        ("steps", 100, 1000, lambda n: run(["exit 0"] * n)),
        ("MB of log", 100, 1000, lambda n: run(printing(n))),
        ("secrets, with 50 MB of log", 100, 1000, lambda n: run(printing(50), *secrets(n))),
        ("lines of GITHUB_PATH", 1000, 10_000, lambda n: run([f"seq -f /%.0f {n} >> $GITHUB_PATH", "exit 0"])),
        ("variables", 1000, 10_000, lambda n: run([f"seq -f V%.0f=1 {n} >> $GITHUB_ENV", "exit 0"])),
        ("jobs of a matrix", 26, 256, lambda n: run(["exit 0"], rows=n)),
        ("slots, with 128 jobs", 6, 64, lambda n: run(["exit 0"], "--slots", str(n), rows=128)),
    ]:
        print(f"{usual} {what}: {measure(usual):.0f} ms; {more}: {measure(more):.0f} ms")


@contextlib.contextmanager
def conda_channels(files):
    """The URL of a server with the channel of ./dev, and the probes' with a package of that many files."""
    server = Path(tempfile.mkdtemp(dir="."))
    subprocess.run([sys.executable, "-B", TESTS / "probes/conda_channels.py", server, str(files)], check=True)
    (server / "conda-forge").symlink_to(CHANNELS.resolve() / "conda-forge")
    with subprocess.Popen([sys.executable, "-B", TESTS / "e2e/depot.py"], cwd=server, stdout=subprocess.PIPE, text=True) as depot:
        try:
            yield f"http://127.0.0.1:{depot.stdout.readline().split()[-1]}"
        finally:
            depot.kill()


def actions():
    if not (CHANNELS / "complete").is_file():
        print("Skipping the built-in actions, which need the conda channel of ./dev.")
        return
    Path("project").mkdir()
    Path("project/lab.yml").write_text("dependencies: [bulk]")
    for command in ("init", "add .", "-c user.name=bench -c user.email=bench@example.com commit -m one"):
        subprocess.run(["git", *command.split()], cwd="project", capture_output=True, check=True)
    # Python with pytest has about as many files as the smaller.
    for files in (5_000, 50_000):
        with conda_channels(files) as url, contextlib.chdir("project"):
            conda = {"environment-file": "lab.yml", "channels": "one"}
            steps = [
                {"uses": "actions/checkout@v4"},
                {"uses": "actions/setup-python@v5", "with": {"python-version": "3.10"}},
                {"uses": "conda-incubator/setup-miniconda@v3", "with": conda},
                {"run": 'python --version; "$CONDA/envs/test/bin/bulk"'},
            ]
            job = {"runs-on": "x", "env": {"CONDA_CHANNEL_ALIAS": url, "MAMBA_CHANNEL_ALIAS": url}, "steps": steps}
            Path("../ci.yml").write_text(json.dumps({"on": "push", "jobs": {"t": job}}))
            command = [STOKER, "run", "../ci.yml", "--server-url", url, "--python-manifest-url", "none", "--micromamba-url", "none"]
            cold = timed(command, 1)
            print(f"checkout, Python and conda with {files} files: {timed(command, 9):.0f} ms; the first time: {cold:.0f} ms")


@contextlib.contextmanager
def daemon(slots):
    with open("daemon.log", "w") as log:
        process = subprocess.Popen([STOKER, "start", "--slots", str(slots)], stderr=log)
    while subprocess.run([STOKER, "status"], capture_output=True, check=False).returncode:
        assert process.poll() is None, Path("daemon.log").read_text()
    try:
        yield Path(f"/proc/{process.pid}")
    finally:
        process.terminate()
        process.wait()


def footprint(process):
    status = dict(line.split(":") for line in (process / "status").read_text().splitlines())
    return f"{int(status['VmRSS'].split()[0]) / 1024:.1f} MiB, {len(os.listdir(process / 'fd'))} descriptors"


def soak():
    def latencies():
        return f"a job takes {timed([STOKER, 'submit', '-f', workflow(['exit 0'])], 9):.1f} ms and the list {timed([STOKER, 'jobs'], 9):.1f} ms"

    for slots in (1, 64):
        with daemon(slots) as process:
            print(f"idle with {slots} slot(s): {footprint(process)}")
    with daemon(4) as process:
        print("with no history", latencies())
        for done in range(250, 2001, 250):
            timed([STOKER, "submit", "-f", workflow(["exit 0"], 250)], 1)
            if done % 500 == 0:
                print(f"after {done} jobs: {footprint(process)}")
    columns = "job_id, name, state, result, queued_at, started_at, completed_at"
    with contextlib.closing(sqlite3.connect("runner/queue.db")) as database, database:
        for copy in range(4):
            database.execute(f"INSERT INTO jobs (run, key, {columns}) SELECT run, key || ' {copy}', {columns} FROM jobs LIMIT 2000")
    with daemon(4):
        print("with 10,000 jobs of history", latencies())


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ.update(STOKER_DIR=f"{folder}/runner", ACT_DISABLE_VERSION_CHECK="1")
    parts = {part.__name__: part for part in (peers, growth, actions, soak)}
    for wanted in sys.argv[2:] or parts:
        parts[wanted]()
