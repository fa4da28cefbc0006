"""Usage: newer.py forgejo|gitea TASK_FILE

What Forgejo 15 and Gitea 1.27 have that Gitea 1.25 lacks, as read in their sources. It listens on
loopback, prints "ready URL .", hands out one task, and prints what it hears of it. The line
"> cancel me" in its log cancels the task.
"""

import base64
import json
import pathlib
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

IS_FORGEJO = sys.argv[1] == "forgejo"
UUID, TOKEN = "0a1b2c3d-0000-4000-8000-0123456789ab", "the-runners-own"
CLAIMS = base64.urlsafe_b64encode(b'{"scp":"Actions.Results:3:41","ac":"~~~???"}').decode()
RUNTIME_TOKEN = f"e30.{CLAIMS.rstrip('=')}.c2lnbmVk"
STEPS = "/api/actions_pipeline/_apis/pipelines/workflows/3/jobs/41/steps/"


def say(*words):
    print(*words, flush=True)


class Server:
    def __init__(self):
        self.task = None
        self.capabilities = []
        self.rows = 0
        self.is_cancelled = False
        self.has_token = True
        self.uploads = 0

    def Declare(self, request):
        self.capabilities = request.get("capabilities", [])
        say("labels", *request["labels"])
        return {"runner": {"id": "7", "uuid": UUID, "name": "from-the-page"}}

    def FetchTask(self, _):
        if self.task:
            return {"tasksVersion": "1"}
        self.task = json.loads(pathlib.Path(sys.argv[2]).read_text())
        context = {"repository": "demo/app", "run_id": "3", "token": "job-token"}
        context[sys.argv[1] + "_runtime_token"] = RUNTIME_TOKEN
        return {"task": {"id": "9", "context": context, **self.task}}

    def UpdateLog(self, request):
        for row in request.get("rows", [])[self.rows - int(request.get("index", 0)) :]:
            self.rows += 1
            say(row["content"])
            if row["content"] == "> cancel me":
                self.is_cancelled = True
                self.has_token = "cancelling" in self.capabilities
        return {"ackIndex": str(self.rows)}

    def UpdateTask(self, request):
        if "result" in request["state"]:
            self.has_token = False
            say("ended", request["state"]["result"], ".")
        return {"state": {"result": "RESULT_CANCELLED"} if self.is_cancelled else {}}


state = Server()


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        if not IS_FORGEJO and self.path.endswith("/Declare"):
            self.send_header("X-Gitea-Actions-Capabilities", "other, job-summary")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()

    def do_GET(self):
        self.reply(*((200, {"version": "15.0.0"}) if IS_FORGEJO else (404, {})))

    def do_POST(self):
        request, method = json.loads(self.body()), self.path.rpartition("/")[2]
        if method == "Ping":
            return self.reply(200, {"data": "Hello"})
        if method == "Register":
            words = "runner registration token not found"
            return self.reply(400, {"code": "invalid_argument", "message": words})
        if (self.headers["x-runner-uuid"], self.headers["x-runner-token"]) != (UUID, TOKEN):
            return self.reply(401, {"code": "unauthenticated", "message": "unregistered runner"})
        return self.reply(200, getattr(state, method)(request))

    def do_PUT(self):
        markdown = self.body()
        state.uploads += 1
        if state.uploads == 1:
            say("a first upload fails")
            return self.reply(502, {})
        if not state.has_token or self.headers["Authorization"] != "Bearer " + RUNTIME_TOKEN:
            return self.reply(401, {})
        kind = self.headers["Content-Type"].partition(";")[0]
        say(">", self.path.removeprefix(STEPS), kind, markdown.strip()[:20])
        return self.reply(200, {})


server = ThreadingHTTPServer(("127.0.0.1", 0), Call)
say(f"ready http://127.0.0.1:{server.server_port} .")
server.serve_forever()
