"""Usage: chaos.py STOKER JOBS [SEED [ISOLATION]]

Runs that many jobs on four slots against a real Gitea, while the daemon is killed and reloaded and
its connections are cut at random. None may be lost, run twice or left running, and every log must
be exact. Gitea never hands a task out again, so one whose FetchTask reply does not reach the
runner's disk is lost by the protocol. Those are counted, and each must be traced to a fault.
"""

import contextlib
import http.client
import json
import os
import random
import select
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

STOKER, JOBS = os.path.abspath(sys.argv[1]), int(sys.argv[2])
SEED = int(sys.argv[3]) if len(sys.argv) > 3 else 1
ISOLATION = sys.argv[4] if len(sys.argv) > 4 else "fresh"
LINES = 300
CUT_CHANCE = 0.04  # Of a request, and the same again of its reply.
STORING_TIME = 2  # The seconds that a busy runner may need from a reply to its disk.
WAITING_TIME = 1  # The seconds that a request may wait for the busy relay.
LONGEST_STANDSTILL = 90
WORKFLOW = """\
on: push
jobs:
  job:
    runs-on: chaos
    strategy: {{fail-fast: false, matrix: {{n: {numbers}}}}}
    steps:
      - run: echo ${{{{ matrix.n }}}} >> '{ran}'; seq -f '> %g' 1 100; sleep 0.4; seq -f '> %g' 101 200
      - run: sleep 600 & sleep 0.2; seq -f '> %g' 201 {lines}
"""

cuts, kills = random.Random(SEED), random.Random(-SEED)
counts = dict.fromkeys(["kills", "reloads", "cuts"], 0)
kill_times = []
handed_out = {}  # By task: when it was asked for, when answered, whether the reply was cut, and whether the asker had gone.


class Relay(BaseHTTPRequestHandler):
    is_cutting = False

    def log_message(self, *_):
        pass

    def cuts(self):
        cut = Relay.is_cutting and cuts.random() < CUT_CHANCE
        counts["cuts"] += cut
        return cut

    def do_POST(self):
        asked = time.monotonic()
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length or self.cuts():
            return
        with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"))) as server:
            headers = {name: value for name, value in self.headers.items() if name != "Accept-Encoding"}
            server.request(self.command, self.path, body, headers)
            reply = server.getresponse()
            content = reply.read()
        cut = self.cuts()
        if self.path.endswith("/FetchTask") and reply.status == 200 and (task := json.loads(content).get("task")):
            has_gone = bool(select.select([self.connection], [], [], 0)[0])
            handed_out[int(task["id"])] = asked, time.monotonic(), cut, has_gone
        if not cut:
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.getheader("Content-Type", ""))
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST


def gitea(*words):
    return [sys.executable, "-B", Path(__file__).with_name("gitea.py"), root / "gitea", *words]


def run(command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def start_daemon():
    with open(root / "daemon.log", "ab") as log:
        options = ["--slots", "4", "--isolation", ISOLATION, "--shared-paths", root / "ran"]
        return subprocess.Popen([STOKER, "start", "--dir", root / "runner", *options], stderr=log)


def jobs():
    with contextlib.closing(sqlite3.connect(f"{(root / 'gitea/gitea.db').as_uri()}?mode=ro", 30, uri=True)) as db:
        db.row_factory = sqlite3.Row
        return db.execute("SELECT * FROM action_run_job").fetchall()


def fell_into_window(task):
    if task not in handed_out or any((root / "runner").glob(f"*/gitea-{task}-*")):
        return False
    asked, answered, cut, has_gone = handed_out[task]
    if has_gone:  # It may have been killed before the relay got to its request.
        asked -= WAITING_TIME
    return time.monotonic() > answered + STORING_TIME and (cut or any(asked < kill < answered + STORING_TIME for kill in kill_times))


def history_of(task):
    if task not in handed_out:
        return "no reply held its task"
    asked, answered, cut, has_gone = handed_out[task]
    nearby = [round(kill - asked, 3) for kill in kill_times if abs(kill - asked) < 5]
    files = [path.name for path in (root / "runner").glob(f"*/gitea-{task}-*")]
    return f"task {task} was answered after {answered - asked:.3f} s, cut: {cut}, asker gone: {has_gone}, kills at {nearby} s, files: {files}"


def make_trouble():
    """Until every job has ended, or none does any more."""
    global daemon
    Relay.is_cutting = True
    settled, moved = 0, time.monotonic()
    while settled < JOBS and time.monotonic() < moved + LONGEST_STANDSTILL:
        time.sleep(kills.uniform(0.2, 4))
        assert daemon.poll() is None, "the daemon has ended by itself"
        if kills.random() < 0.25:
            counts["reloads"] += not subprocess.run([STOKER, "reload", "--dir", root / "runner"], capture_output=True, check=False).returncode
        else:
            daemon.kill()
            daemon.wait()
            kill_times.append(time.monotonic())
            counts["kills"] += 1
            daemon = start_daemon()
        now = sum(job["status"] <= 4 or fell_into_window(job["task_id"]) for job in jobs())
        settled, moved = now, time.monotonic() if now > settled else moved
    Relay.is_cutting = False


def survivors():
    deadline = time.monotonic() + LONGEST_STANDSTILL

    def is_ours(process):
        with contextlib.suppress(OSError):
            # A keeper removes a job's layer in the background, and then ends.
            while (is_here := (process / "cwd").readlink().is_relative_to(root / "runner")) and time.monotonic() < deadline:
                if (process / "comm").read_text() != "stoker-keeper\n":
                    break
                time.sleep(0.1)
            return is_here

    return [process.name for process in Path("/proc").glob("[0-9]*") if is_ours(process)]


def judge():
    ran = (root / "ran").read_text().split()
    faults, unreceived = [], 0
    for job in jobs():
        runs = ran.count(job["name"].strip("job ()"))
        if runs == 0 and fell_into_window(job["task_id"]):
            unreceived += 1
            continue
        if (runs, job["status"]) != (1, 1):
            faults.append(f"{job['name']} ran {runs} time(s) and has the status {job['status']}; {history_of(job['task_id'])}")
            continue
        log = run(gitea("api", "GET", f"/repos/demo/app/actions/jobs/{job['id']}/logs"))
        lines = [line.partition(" ")[2] for line in log.strip().split("\n")]
        if [line for line in lines if line.startswith("> ")] != [f"> {n + 1}" for n in range(LINES)] or lines[-1] != "Result: success":
            faults.append(f"the log of {job['name']} is not exact")
    faults += [f"the process {pid} is left" for pid in survivors()]
    if len(jobs()) != JOBS or unreceived > JOBS / 2 or not counts["kills"] or not counts["cuts"]:
        faults.append("the run shows too little")
    print(f"{ISOLATION}, seed {SEED}: {JOBS} jobs, {counts}, {unreceived} lost with a FetchTask reply, {len(faults)} fault(s)")
    return faults


def stop(process):
    process.terminate()
    try:
        process.wait(30)
    except subprocess.TimeoutExpired:
        process.kill()


if not shutil.which("gitea"):
    print("Skipped: gitea is not installed")
    sys.exit(1 if os.environ.get("CI") else 77)

with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
    root = Path(folder)
    root.chmod(0o711)
    (root / "gitea").mkdir()
    cleanup.callback(stop, subprocess.Popen(gitea("serve")))
    url, token = run(gitea("ready", "url", "runner_token")).split()
    relay = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    relay.handle_error = lambda *_: None  # A killed daemon leaves its calls half done.
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    run([STOKER, "register", "--dir", root / "runner", "--url", f"http://127.0.0.1:{relay.server_port}", "--token", token,
         "--labels", "chaos:host", "--unattended"])

    workflow = root / "project/.gitea/workflows/ci.yml"
    workflow.parent.mkdir(parents=True)
    workflow.write_text(WORKFLOW.format(numbers=list(range(JOBS)), ran=root / "ran", lines=LINES))
    (root / "ran").touch()
    run(gitea("push", root / "project", "app"))
    daemon = start_daemon()
    cleanup.callback(lambda: stop(daemon))
    make_trouble()
    stop(daemon)
    if found := judge():
        sys.exit("\n".join([(root / "daemon.log").read_text()[-8000:], *found]))
