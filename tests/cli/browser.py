"""Drives headless Chromium through its DevTools pipe, with real key and mouse events."""

import contextlib
import json
import os
import select
import subprocess
import time

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
PATIENCE = 30  # seconds


class Page:
    def __init__(self, commands, replies):
        self.commands, self.replies = commands, replies
        self.unread, self.serial, self.session = b"", 0, {}
        self.errors = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Runtime.enable")
        self.resize(1280, 720)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        return json.loads(text)

    def send(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.serial:
            if reply.get("method") == "Runtime.exceptionThrown":
                self.errors.append(reply["params"])
        assert "error" not in reply, reply
        return reply["result"]

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **metrics)

    def value(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply and not self.errors, (reply, self.errors)
        return reply["result"].get("value")

    def wait_for(self, script):
        deadline = time.monotonic() + PATIENCE
        while not self.value(script):
            assert time.monotonic() < deadline, script
            time.sleep(0.02)

    def open(self, path, fragment=""):
        for url in "about:blank", path.as_uri() + fragment:  # a new fragment alone loads nothing
            self.value("window.left = true")
            self.send("Page.navigate", url=url)
            self.wait_for("!window.left && document.readyState == 'complete'")

    def each(self, selector, expression="e.textContent"):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => {expression})")

    def box(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")[0]

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else ""
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)

    def drag(self, selector, by=0):
        """From an element's middle to the right; by 0 it is a click."""
        box = self.box(selector)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind, at in ("Pressed", x), ("Moved", x + by), ("Released", x + by):
            event = {"type": f"mouse{kind}", "x": at, "y": y, "button": "left", "clickCount": 1}
            self.send("Input.dispatchMouseEvent", **event)


@contextlib.contextmanager
def chromium(program, profile):
    """Chromium reads descriptor 3 and writes 4, which a shell moves into place."""
    theirs_in, commands = os.pipe()
    replies, theirs_out = os.pipe()
    flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=theirs_in, stdout=theirs_out) as process:
        os.close(theirs_in)
        os.close(theirs_out)
        try:
            yield Page(commands, replies)
        finally:
            process.terminate()
            os.close(commands)
            os.close(replies)
