"""Usage: front.py GITEA_URL

An unkind reverse proxy on loopback. It prints "ready URL ." and then a line for each request. Gitea
is also below /forge. It refuses bodies over 200 KB, loses every other reply to a runner's reports,
and now and then answers one of them with a page of its own.
"""

import collections
import http.client
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LARGEST_BODY = 200_000
counts = collections.Counter()


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", content_type="text/html"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        print(self.path, "signed" if "Authorization" in self.headers else "unsigned", flush=True)
        is_report = self.path.endswith(("/UpdateLog", "/UpdateTask"))
        counts[self.path] += 1
        if len(body) > LARGEST_BODY:
            return self.reply(413)
        if is_report and counts[self.path] in (3, 5):
            return self.reply(200 if counts[self.path] == 3 else 401, b"<p>Please sign in</p>")
        gitea = http.client.HTTPConnection(sys.argv[1].removeprefix("http://"))
        headers = {name: value for name, value in self.headers.items() if name != "Accept-Encoding"}
        gitea.request(self.command, self.path.removeprefix("/forge"), body, headers)
        reply = gitea.getresponse()
        content = reply.read()
        if is_report and counts[self.path] % 2 == 0:
            return self.reply(502)
        return self.reply(reply.status, content, reply.getheader("Content-Type", "text/plain"))

    do_GET = do_POST = answer


server = ThreadingHTTPServer(("127.0.0.1", 0), Call)
print(f"ready http://127.0.0.1:{server.server_port} .", flush=True)
server.serve_forever()
