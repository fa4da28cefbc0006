"""Usage: chaos.py STOKER JOBS [SEED [ISOLATION]]

Runs that many jobs on four slots against a real Gitea, while the daemon is killed and reloaded and
its connections are cut at random. None may be lost, run twice or left running, and every log must
be exact. Gitea never hands a task out again, so one whose FetchTask reply does not reach the
runner's disk is lost by the protocol. Those are counted, and each must be traced to a fault.

Meanwhile workers are stopped, files are damaged and, for root, the disk is filled. A job that this
hits may fail or lack lines, but then it must say so. It still runs at most once, and alone in its
workspace.
"""

import collections
import contextlib
import http.client
import json
import os
import random
import re
import select
import shutil
import signal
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
LONGEST_HUNT = 4  # The seconds to look for a job that a misfortune could hit.
WORKFLOW = """\
on: push
jobs:
  job:
    runs-on: chaos
    strategy: {{fail-fast: false, matrix: {{n: {numbers}}}}}
    steps:
      - run: echo ${{{{ matrix.n }}}} | tee mine >> '{ran}'; seq -f '> %g' 1 100; sleep 0.4; seq -f '> %g' 101 200
      - run: sleep 600 & sleep 0.2; seq -f '> %g' 201 {lines}
      - run: if grep -vx ${{{{ matrix.n }}}} mine; then echo shared >> '{ran}'; fi
"""

cuts, kills, luck = (random.Random(f"{purpose} {SEED}") for purpose in ("cuts", "kills", "luck"))
counts = collections.Counter()
kill_times = []
full_spells = []  # From when to when the disk was full.
victims = {}  # By task: the misfortune that hit it.
handed_out = {}  # By task: when it was asked for, when answered, whether the reply was cut, and whether the asker had gone.


class Relay(BaseHTTPRequestHandler):
    is_cutting = False
    is_holding_tasks = False
    fetching = threading.Lock()  # Held while a FetchTask is under way.

    def log_message(self, *_):
        pass

    def cuts(self):
        cut = Relay.is_cutting and cuts.random() < CUT_CHANCE
        counts["cuts"] += cut
        return cut

    def do_POST(self):
        asked = time.monotonic()
        with Relay.fetching if self.path.endswith("/FetchTask") else contextlib.nullcontext():
            if Relay.is_holding_tasks and self.path.endswith("/FetchTask"):
                return
            self.pass_on(asked)

    def pass_on(self, asked):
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
        options += ["--cancel-timeout", "1s", "--cancel-grace", "1s"]
        return subprocess.Popen([STOKER, "start", "--dir", root / "runner", *options], stderr=log)


def stoker(*words):
    return subprocess.run([STOKER, *words, "--dir", root / "runner"], capture_output=True, text=True, check=False)


def until(probe, seconds=LONGEST_STANDSTILL):
    deadline = time.monotonic() + seconds
    while not (found := probe()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def await_daemon():
    assert until(lambda: not stoker("status").returncode), "the daemon does not answer"


@contextlib.contextmanager
def daemon_killed():
    global daemon
    daemon.kill()
    daemon.wait()
    kill_times.append(time.monotonic())
    counts["kills"] += 1
    yield
    daemon = start_daemon()


def task_of(path):
    return int(path.name.split("-")[1])


def state_files():
    return sorted((root / "runner/.tasks").glob("*.json"))


def has_content(file):
    return file.exists() and file.stat().st_size > 0


def running_folders():
    """Those of the jobs that have begun and that nothing has hit yet. No promise covers two losses."""
    folders = [root / "runner/jobs" / file.stem for file in state_files() if misfortune_of(task_of(file)) is None]
    return [folder for folder in folders if (folder / "cancel.bell").exists() and has_content(folder / "job.log")]


def misfortune_of(task):
    if task in victims or task not in handed_out:
        return victims.get(task)
    answered = handed_out[task][1]
    return "full disk" if any(begin - STORING_TIME < answered < end for begin, end in full_spells) else None


def stop_worker():
    """For a moment, which must do no harm, and then another for good. That one's job is cancelled."""
    await_daemon()
    for is_for_good in False, True:
        if not (folders := until(running_folders, LONGEST_HUNT)):
            return False
        folder = luck.choice(folders)
        worker = json.loads((folder / "ticket.json").read_text())["worker"]["pid"]
        if not signal_worker(worker, folder, signal.SIGSTOP):
            return False
        if not is_for_good:
            time.sleep(luck.uniform(0, 0.3))
            signal_worker(worker, folder, signal.SIGCONT)
    victims[task_of(folder)] = "stopped worker"
    name = next(job["name"] for job in jobs() if job["task_id"] == task_of(folder))

    def is_cancelled():
        for job in json.loads(stoker("jobs", "--json").stdout or "[]"):
            if job["name"] == name:
                stoker("cancel", str(job["id"]))
        return (folder / "cancel.json").exists() or not signal_worker(worker, folder, 0)

    assert until(is_cancelled), f"{name} cannot be cancelled"
    return True


def signal_worker(pid, folder, number):
    with contextlib.suppress(OSError):
        if Path(f"/proc/{pid}/cwd").readlink() == folder:
            os.kill(pid, number)
            return True
    return False


def fill_disk():
    await_daemon()
    if not until(running_folders, LONGEST_HUNT):
        return False
    begin = time.monotonic()
    hit = state_files()
    with open(root / "runner/filler", "wb", buffering=0) as filler:
        end = begin + luck.uniform(0.3, 1)
        while True:  # Again and again, since the runner makes room.
            with contextlib.suppress(OSError):
                while filler.write(bytes(1 << 20)):
                    pass
            if time.monotonic() > end:
                break
            time.sleep(0.02)
        (root / "runner/filler").unlink()
    full_spells.append((begin, time.monotonic()))
    for file in hit + state_files():
        if victims.get(task_of(file)) in (None, *HARMLESS):
            victims[task_of(file)] = "full disk"
    return True


def cut_short(file):
    os.truncate(file, int(file.stat().st_size * luck.random()))


def lose_database(_):
    for file in (root / "runner").glob("queue.db*"):
        file.unlink()


def lose_folder(folder):
    folder.rename(lost := root / f"runner/lost-{folder.name}")  # In one step, since its worker lives.
    shutil.rmtree(lost, ignore_errors=True)


DAMAGES = {
    "lost ticket": lambda folder: (folder / "ticket.json").unlink(),
    "cut ticket": lambda folder: cut_short(folder / "ticket.json"),
    "lost folder": lose_folder,
    "cut log": lambda folder: cut_short(folder / "job.log"),
    "cut events": lambda folder: cut_short(folder / "events.jsonl"),
    "lost state": lambda folder: (root / f"runner/.tasks/{folder.name}.json").unlink(),
    "cut state": lambda folder: cut_short(root / f"runner/.tasks/{folder.name}.json"),
    "lost database": lose_database,
}
HARMLESS = {"lost ticket", "cut ticket", "lost database"}


def damage(kind):
    """A job has just begun then, so the next is being fetched. This kill is not to lose that one."""
    if not until(running_folders, LONGEST_HUNT):
        return False
    Relay.is_holding_tasks = True
    with Relay.fetching:
        latest = max(handed_out)
    until(lambda: any((root / "runner").glob(f"*/gitea-{latest}-*")), 0.5)
    with daemon_killed():
        if folders := running_folders():
            DAMAGES[kind](folder := luck.choice(folders))
            victims[task_of(folder)] = kind
        Relay.is_holding_tasks = False
    return bool(folders)


def misfortunes():
    """Every kind in turn, in a random order. The two that are not damage come early."""
    while True:
        kinds = luck.sample(sorted(DAMAGES), len(DAMAGES))
        for kind in ["stopped worker", "full disk"][: 1 + HAS_OWN_DISK]:
            kinds.insert(luck.randrange(4), kind)
        yield from kinds


def strike(kind):
    has_hit = stop_worker() if kind == "stopped worker" else fill_disk() if kind == "full disk" else damage(kind)
    counts[kind] += has_hit


def was_forgotten(task):
    """Whether its state file was hit, and the runner has said that it cannot report on it."""
    if misfortune_of(task) not in ("lost state", "cut state"):
        return False
    said = (root / "runner/logs/stoker.log").read_text(errors="replace") + (root / "daemon.log").read_text()
    return bool(re.search(f"(No queue knows|not certain that the result of) gitea-{task}-", said))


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
    answered = max([answered] + [end for begin, end in full_spells if begin - STORING_TIME < answered < end])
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
    Relay.is_cutting = True
    deck = misfortunes()
    settled, moved = 0, time.monotonic()
    while settled < JOBS and time.monotonic() < moved + LONGEST_STANDSTILL:
        if len(handed_out) < JOBS:
            strike(next(deck))
        time.sleep(kills.uniform(0.2, 4))
        assert daemon.poll() is None, "the daemon has ended by itself"
        if kills.random() < 0.25:
            counts["reloads"] += not stoker("reload").returncode
        else:
            with daemon_killed():
                pass
        now = sum(job["status"] <= 4 or fell_into_window(job["task_id"]) or was_forgotten(job["task_id"]) for job in jobs())
        settled, moved = now, time.monotonic() if now > settled else moved
    Relay.is_cutting = False
    await_daemon()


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


def verdict_on(job, runs):
    """Gives "exact", "reported", or what is wrong."""
    task = job["task_id"]
    may_suffer = misfortune_of(task) not in (None, *HARMLESS)
    if runs <= 1 and job["status"] > 4 and was_forgotten(task):
        return "reported"
    if runs > 1 or job["status"] > 4 or ((runs, job["status"]) != (1, 1) and not may_suffer):
        return f"ran {runs} time(s) and has the status {job['status']}; {history_of(task)}"
    log = run(gitea("api", "GET", f"/repos/demo/app/actions/jobs/{job['id']}/logs"))
    lines = [line.partition(" ")[2] for line in log.strip().split("\n")]
    if job["status"] != 1:
        return "reported" if re.match(r"Result: (failure|cancelled)\. \S", lines[-1]) else f"gives no reason: {lines[-1]}"
    if runs != 1 or lines[-1] != "Result: success":
        return f"ran {runs} time(s) and succeeded, and its log ends with: {lines[-1]}"
    if [line for line in lines if line.startswith("> ")] == [f"> {n + 1}" for n in range(LINES)]:
        return "exact"
    is_admitted = may_suffer and any(re.match(r"##\[warning\].*\blog\b", line) for line in lines)
    return "reported" if is_admitted else "has a log that is not exact"


def judge():
    ran = (root / "ran").read_text().split()
    faults, unreceived = ["two jobs shared a workspace"] * ("shared" in ran), 0
    for job in jobs():
        runs = ran.count(job["name"].strip("job ()"))
        if runs == 0 and fell_into_window(job["task_id"]):
            unreceived += 1
            continue
        if (verdict := verdict_on(job, runs)) in ("exact", "reported"):
            counts[verdict] += 1
        else:
            faults.append(f"{job['name']}, hit by {misfortune_of(job['task_id']) or 'nothing'}, {verdict}")
    faults += [f"the process {pid} is left" for pid in survivors()]
    if len(jobs()) != JOBS or unreceived > JOBS / 2 or not counts["kills"] or not counts["cuts"] or not victims:
        faults.append("the run shows too little")
    print(f"{ISOLATION}, seed {SEED}: {JOBS} jobs, {dict(counts)}, {unreceived} lost with a FetchTask reply, {len(faults)} fault(s)")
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

# The disk that is filled is a small one, which no other process sees.
HAS_OWN_DISK = "CHAOS_HAS_OWN_MOUNTS" in os.environ
if not HAS_OWN_DISK and os.geteuid() == 0:
    os.execvpe("unshare", ["unshare", "--mount", sys.executable, "-B", *sys.argv], os.environ | {"CHAOS_HAS_OWN_MOUNTS": "1"})
if not HAS_OWN_DISK:
    print("The disk is not filled, since that needs root")

with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
    root = Path(folder).resolve()
    root.chmod(0o711)
    if HAS_OWN_DISK:
        (root / "runner").mkdir()
        run(["mount", "-t", "tmpfs", "-o", "size=128m,mode=700", "tmpfs", root / "runner"])
        cleanup.callback(run, ["umount", "--lazy", root / "runner"])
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
