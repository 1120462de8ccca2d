"""Headless Firefox, through WebDriver BiDi. Playwright does not drive a distribution's build."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

KEY_CODES = {"Enter": "\ue007", "Escape": "\ue00c"}
# Firefox's own requests to Mozilla go to no proxy and no name server.
OFFLINE = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr or firefox on the PATH")
    profile.mkdir()
    (profile / "user.js").write_text(OFFLINE)
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            address = next(line for line in process.stdout if b"BiDi listening" in line).split()[-1]
            with connect(f"{address.decode()}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
            process.communicate()


class Firefox:
    """One tab. `errors` collects what the page logs as an error."""

    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        size = {"width": 1400, "height": 900}
        self.send("browsingContext.setViewport", context=self.tab, viewport=size)

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while "id" not in (reply := json.loads(self.socket.recv(timeout=120))):
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")
        self.wait_for("document.body?.dataset.ready")

    def wait_for(self, condition):
        pause = "await new Promise((resolve) => setTimeout(resolve, 50))"
        self.value(f"await (async () => {{ while (!({condition})) {pause}; return true; }})()")

    def value(self, expression):
        """In it, `$` is `querySelector`."""
        script = f"(async ($) => JSON.stringify({expression}))((s) => document.querySelector(s))"
        target = {"context": self.tab}
        reply = self.send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def press(self, *keys):
        strokes = [
            {"type": kind, "value": KEY_CODES.get(key, key)}
            for key in keys
            for kind in ("keyDown", "keyUp")
        ]
        self.perform("key", strokes)

    def drag(self, selector, *points):
        """Through points that are given as parts of the element's box. One point is a click."""
        self.wait_for(f"$({selector!r})?.scrollIntoView({{block: 'center'}}) ?? $({selector!r})")
        box = self.value(f"$({selector!r}).getBoundingClientRect()")
        first, *rest = (
            {"type": "pointerMove", "x": box["x"] + x * box["width"], "duration": 50}
            | {"y": box["y"] + y * box["height"]}
            for x, y in points
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.perform("pointer", [first, down, *rest, up])

    def click(self, selector):
        self.drag(selector, (0.5, 0.5))

    def perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[source])
