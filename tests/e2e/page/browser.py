"""Usage: browser.py URL SCRIPT

Opens the address in a headless Chromium, and runs that file there as the body of an async function,
after helpers.js. It prints what the page logs and throws, and then "done" or "failed".
"""

import base64
import itertools
import json
import os
import subprocess
import sys
import tempfile
import urllib.parse
from pathlib import Path

from relay import Relay

# It must reach nothing but loopback.
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
]


def describe(thrown):
    return thrown.get("exception", {}).get("description", thrown)


class Browser:
    def __init__(self, profile, relay):
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Its sockets' paths must be short, so it cannot have the test's temporary folder.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "-", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": "/tmp"},
        )
        self.numbers = itertools.count(1)
        self.session = {}
        self.pending = b""
        self.has_loaded = False
        self.relay = relay
        self.replies = {}

    def receive(self):
        while b"\0" not in self.pending:
            self.pending += self.process.stdout.read1() or sys.exit("failed: the browser has gone")
        text, _, self.pending = self.pending.partition(b"\0")
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        if event == "Runtime.consoleAPICalled":
            values = [argument.get("value") for argument in details["args"]]
            print(">", *(value if isinstance(value, str) else json.dumps(value) for value in values), flush=True)
        elif event == "Runtime.exceptionThrown":
            print("> thrown:", describe(details["exceptionDetails"]), flush=True)
        elif event == "Runtime.bindingCalled":
            number, name, *arguments = json.loads(details["payload"])
            answer = getattr(self, name)(*arguments)
            self.evaluate(f"answers[{number}]({json.dumps(answer)})")
        elif event is None:
            self.replies[message["id"]] = message
        self.has_loaded |= event == "Page.loadEventFired"

    def call(self, method, **details):
        number = next(self.numbers)
        message = {"id": number, "method": method, "params": details, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while number not in self.replies:
            self.receive()
        reply = self.replies.pop(number)
        return reply.get("result", reply)

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, awaitPromise=True)

    def open(self, url):
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.screen(1280, "light")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Runtime.addBinding", name="askHost")
        self.call("Runtime.enable")
        self.call("Page.enable")
        self.call("Page.navigate", url=url)
        self.has_loaded = False
        while not self.has_loaded:
            self.receive()
        self.relay.heard.clear()

    def close(self):
        self.process.stdin.close()
        self.process.wait()

    # The rest is what a script can ask of `host`.

    def screen(self, width, scheme, height=720):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        # Without a GPU, whatever moves keeps a core busy.
        features = {"prefers-color-scheme": scheme, "prefers-reduced-motion": "reduce"}
        self.call("Emulation.setEmulatedMedia", features=[{"name": n, "value": v} for n, v in features.items()])

    def press(self, key):
        code, text = {"Tab": (9, ""), "Enter": (13, "\r")}[key]
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def cut(self, is_cut):
        self.relay.set_cut(is_cut)

    def heard(self):
        return b"".join(self.relay.heard).decode("latin-1")

    def shell(self, script):
        done = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, check=False)
        return {"code": done.returncode, "output": done.stdout, "errors": done.stderr}

    def load_axe(self):
        self.evaluate(Path(os.environ["AXE"]).read_text(encoding="utf-8"))

    def picture(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


def main(address, script):
    url = urllib.parse.urlsplit(address)
    relay = Relay(url.port)
    helpers, body = (path.read_text(encoding="utf-8") for path in [Path(__file__).with_name("helpers.js"), Path(script)])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser = Browser(folder, relay)
        browser.open(url._replace(netloc=f"127.0.0.1:{relay.port}").geturl())
        outcome = browser.evaluate(f"(async () => {{{helpers}{body}}})()")
        browser.close()
    failure = outcome.get("exceptionDetails") or outcome.get("error")
    print(f"failed: {describe(failure)}" if failure else "done")


if __name__ == "__main__":
    main(*sys.argv[1:])
