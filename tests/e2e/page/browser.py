"""Usage: browser.py URL SCRIPT [PICTURE]

Opens the address in a headless Chromium, and runs the script there as the body of an async function.
It prints what the page logs and throws, and then "done" or "failed". The script can call
`until(test)`, which waits for the page to change until the test holds, and `one(selector)`.
"""

import base64
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HELPERS = """
const one = selector => document.querySelector(selector);
const until = test => new Promise(resolve => {
  const look = () => { const result = test(); if (result) { observer.disconnect(); resolve(result); } };
  const observer = new MutationObserver(look);
  observer.observe(document, {subtree: true, childList: true, attributes: true});
  look();
});
"""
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


class Browser:
    def __init__(self, profile):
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
            print("> thrown:", details["exceptionDetails"], flush=True)
        self.has_loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method, **details):
        number = next(self.numbers)
        message = {"id": number, "method": method, "params": details, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != number:
            pass
        return reply.get("result") or reply

    def open(self, url):
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Emulation.setDeviceMetricsOverride", width=1280, height=720, deviceScaleFactor=1, mobile=False)
        self.call("Runtime.enable")
        self.call("Page.enable")
        self.call("Page.navigate", url=url)
        self.has_loaded = False
        while not self.has_loaded:
            self.receive()

    def close(self):
        self.process.stdin.close()
        self.process.wait()


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    browser = Browser(folder)
    browser.open(sys.argv[1])
    outcome = browser.call("Runtime.evaluate", expression=f"(async () => {{{HELPERS}{sys.argv[2]}}})()", awaitPromise=True)
    for picture in sys.argv[3:]:
        Path(picture).write_bytes(base64.b64decode(browser.call("Page.captureScreenshot")["data"]))
    browser.close()
    print(f"failed: {outcome}" if "exceptionDetails" in outcome or "error" in outcome else "done")
