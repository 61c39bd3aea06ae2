"""Takes screenshots of HTML with one headless Chromium, driven over its DevTools pipe."""

import base64
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--enable-font-subpixel-positioning",
    "--hide-scrollbars",
    "--force-color-profile=srgb",
]

FONTCONFIG = """<fontconfig>
<dir>/usr/share/fonts</dir><cachedir>/var/cache/fontconfig</cachedir>
<match target="font">
<edit name="antialias"><bool>true</bool></edit>
<edit name="rgba"><const>{stripes}</const></edit>
<edit name="lcdfilter"><const>lcddefault</const></edit>
<edit name="hintstyle"><const>hint{hinting}</const></edit>
</match></fontconfig>"""


class Renderer(NamedTuple):
    stripes: str  # "rgb" for LCD antialiasing, or "none"
    hinting: str  # "slight" or "none"


class Tab:
    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.commands, self.replies = commands, replies
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.frame = self.call("Page.getFrameTree")["frameTree"]["frame"]["id"]

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            chunk = os.read(self.replies.fileno(), 1 << 20)
            if not chunk:
                raise RuntimeError("Chromium has stopped")
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.calls:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']['message']}")
        return reply["result"]

    def resize(self, width: int, height: int, density: float) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=density,
            mobile=False,
        )

    def shoot(self, html: str) -> bytes:
        """The page as a PNG file."""
        self.call("Page.setDocumentContent", frameId=self.frame, html=html)
        return base64.b64decode(self.call("Page.captureScreenshot", optimizeForSpeed=True)["data"])


@contextmanager
def browser(renderer: Renderer) -> Iterator[Tab]:
    stripes, hinting = renderer
    program = shutil.which("chromium")
    if not program:
        raise RuntimeError("chromium is not on PATH")
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        fonts = Path(home, "fonts.conf")
        fonts.write_text(FONTCONFIG.format(stripes=stripes, hinting=hinting))
        command = [program, *FLAGS, f"--user-data-dir={home}"]
        command += [f"--font-render-hinting={hinting}"]
        command += ["--disable-lcd-text" if stripes == "none" else "--enable-lcd-text"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        with subprocess.Popen(
            # Chromium expects the pipe on descriptors 3 and 4.
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "FONTCONFIG_FILE": str(fonts)},
        ) as process:
            assert process.stdin and process.stdout
            try:
                yield Tab(process.stdin, process.stdout)
            finally:
                process.terminate()
