"""Drives headless Chromium through its DevTools pipe, with real key, mouse and touch events."""

import base64
import contextlib
import http.server
import io
import json
import os
import select
import subprocess
import threading
import time

from PIL import Image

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
        self.errors, self.loaded = [], False
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Runtime.enable")
        self.wait_for("document.readyState == 'complete'")
        self.send("Page.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 720)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        return json.loads(text)

    def note(self, event):
        if event.get("method") == "Runtime.exceptionThrown":
            self.errors.append(event["params"])
        self.loaded |= event.get("method") == "Page.loadEventFired"

    def send(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.serial:
            self.note(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def resize(self, width, height, phone=False):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone}
        self.send("Emulation.setDeviceMetricsOverride", **metrics)
        self.send("Emulation.setTouchEmulationEnabled", enabled=phone)

    def value(self, script):
        reply = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply and not self.errors, (reply, self.errors)
        return reply["result"].get("value")

    def settle(self):
        """Input has been handled, and observers have run, once two frames have begun."""
        self.value("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def wait_for(self, script):
        deadline = time.monotonic() + PATIENCE
        while not self.value(script):
            assert time.monotonic() < deadline, script
            time.sleep(0.02)

    def load(self, method, **params):
        """Nothing is evaluated while one document is replacing another."""
        self.loaded = False
        self.send(method, **params)
        while not self.loaded:
            self.note(self.receive())
        self.wait_for("document.readyState == 'complete'")

    def open(self, place, fragment=""):
        """Takes a path or a URL."""
        address = place if isinstance(place, str) else place.as_uri()
        for url in "about:blank", address + fragment:  # a new fragment alone loads nothing
            self.load("Page.navigate", url=url)

    def reload(self):
        self.load("Page.reload")

    def each(self, selector, expression="e.textContent"):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => {expression})")

    def box(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")[0]

    def middle(self, selector):
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def screenshot(self):
        data = self.send("Page.captureScreenshot", optimizeForSpeed=True)["data"]
        return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else ""
            code = {"Escape": 27}.get(key, 0)  # the browser's own handling goes by this
            event = {"key": key, "text": text, "windowsVirtualKeyCode": code}
            self.send("Input.dispatchKeyEvent", type="keyDown", **event)

    def hover(self, x, y):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def drag(self, selector, by, shift=False):
        """From an element's middle to the right."""
        x, y = self.middle(selector)
        for kind, at in ("Pressed", x), ("Moved", x + by), ("Released", x + by):
            event = {"type": f"mouse{kind}", "x": at, "y": y, "button": "left", "clickCount": 1}
            self.send("Input.dispatchMouseEvent", **event, modifiers=8 * shift)

    def click(self, selector, shift=False):
        self.drag(selector, 0, shift)

    def touch(self, *steps):
        """Each step has the place of every finger."""
        for i, places in enumerate([*steps, []]):
            kind = "touchStart" if i == 0 else "touchMove" if places else "touchEnd"
            fingers = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(places)]
            self.send("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)
        self.settle()


@contextlib.contextmanager
def server(directory, policy=None):
    """Yields the address of a directory. As on many hosts, all but pages may be cached for long."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=directory)

        def end_headers(self):
            self.send_header("Cache-Control", "no-store" if self.path == "/" else "max-age=3600")
            if policy:
                self.send_header("Content-Security-Policy", policy)
            super().end_headers()

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listening.server_port}/"
        finally:
            listening.shutdown()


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
