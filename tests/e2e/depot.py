"""Serves the current folder on loopback: git repositories as OWNER/NAME, and other files as they are.

It prints "ready PORT". The owner "private" wants the token in the file "token". Each request is
added to the file "requests". For a file that has a twin ending in ".slow", it sends a byte at a time
until the twin is gone. Given a file with a certificate and its key, it speaks HTTPS.
"""

import base64
import gzip
import json
import os
import ssl
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def begin_reply(self, status, length, headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", length)]:
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, body=b"", headers=()):
        self.begin_reply(status, len(body), headers)
        self.wfile.write(body)

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while piece := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += piece
        return body

    def is_allowed(self):
        login = base64.b64encode(b"x-access-token:" + Path("token").read_bytes().strip())
        return self.headers.get("Authorization", "").split()[-1:] == [login.decode()]

    def answer(self):
        path, _, query = self.path.partition("?")
        body = self.read_body()
        with open("requests", "a") as requests:
            print(self.command, path, file=requests)
        file = Path(path[1:])
        if path.startswith("/private/") and not self.is_allowed():
            self.reply(401, headers=[("WWW-Authenticate", "Basic")])
        elif path.startswith("/api/v3/repos/") and path.count("/") == 5:
            head = Path(path.removeprefix("/api/v3/repos/"), ".git/HEAD").read_text()
            about = {"default_branch": head.strip().removeprefix("ref: refs/heads/")}
            self.reply(200, json.dumps(about).encode(), [("Content-Type", "application/json")])
        elif "git-upload-pack" in self.path:
            self.run_git(path, query, body)
        elif file.is_file():
            self.send_file(file)
        else:
            self.reply(404)

    do_GET = do_POST = answer

    def send_file(self, file):
        content = file.read_bytes()
        self.begin_reply(200, len(content))
        while len(content) > 1 and Path(f"{file}.slow").exists():
            self.wfile.write(content[:1])
            content = content[1:]
            time.sleep(0.1)
        self.wfile.write(content)

    def run_git(self, path, query, body):
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        environment = os.environ | {
            "GIT_PROJECT_ROOT": os.getcwd(),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], input=body, env=environment, capture_output=True, check=False
        ).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200")[:3]), content, headers.items())


server = ThreadingHTTPServer(("127.0.0.1", 0), Call)
if sys.argv[1:]:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(sys.argv[1])
    server.socket = tls.wrap_socket(server.socket, server_side=True)
print("ready", server.server_port, flush=True)
server.serve_forever()
