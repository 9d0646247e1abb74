"""Headless Firefox. Debian has no geckodriver, so this speaks WebDriver BiDi, as Firefox does."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess

import websocket

from support.browser import USUAL_SIZE, Reader, wait_until

PREFERENCES = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False, "ui.systemUsesDarkTheme": 0,
               "dom.ipc.processPrelaunch.enabled": False, "browser.newtabpage.enabled": False,
               "layers.acceleration.disabled": True}


class Firefox(Reader):
    def __init__(self, folder):
        (folder / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            [shutil.which("firefox-esr") or "firefox", "--headless", "--offline", "--no-remote",
             "--profile", folder, "--remote-debugging-port", "0", "about:blank"],
            env={**os.environ, "HOME": str(folder)}, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL)
        self.numbers, self.console = itertools.count(), []
        try:
            self.connect(folder / "WebDriverBiDiServer.json")
        except BaseException:
            self.quit()
            raise

    def connect(self, announcement):
        wait_until(lambda: announcement.exists() and "}" in announcement.read_text(), 120)
        port = json.loads(announcement.read_text())["ws_port"]
        self.socket = websocket.create_connection(
            f"ws://127.0.0.1:{port}/session", timeout=120, suppress_origin=True,
            http_no_proxy=["127.0.0.1"])
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.resize(*USUAL_SIZE)

    def quit(self):
        self.process.terminate()
        self.process.wait()

    def send(self, method, **parameters):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != number:
            self.console.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, page):
        self.leave(page)
        self.go_to(page.as_uri())

    def go_to(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.tab, wait="complete")

    def resize(self, width, height):
        self.send("browsingContext.setViewport", context=self.tab,
                  viewport={"width": width, "height": height})
        self.await_width(lambda now: now == width)

    @contextlib.contextmanager
    def as_wide_as(self, pixels):
        self.resize(pixels, 844)
        try:
            yield
        finally:
            self.resize(*USUAL_SIZE)

    def complaints(self):
        entries, self.console = self.console, []
        return entries

    def script(self, body, *arguments):
        reply = self.send(
            "script.evaluate", target={"context": self.tab}, awaitPromise=True,
            expression=f"(async function() {{{body}\n}})(...{json.dumps(arguments)})"
                       ".then((result) => JSON.stringify(result ?? null))")
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def act(self, kind, actions):
        self.send("input.performActions", context=self.tab,
                  actions=[{"type": kind, "id": kind, "actions": actions}])

    def keys(self, *keys):
        self.act("key", [{"type": stroke, "value": key}
                         for key in "".join(keys) for stroke in ["keyDown", "keyUp"]])

    def tap_at(self, x, y):
        self.act("pointer", [{"type": "pointerMove", "x": x, "y": y},
                             {"type": "pointerDown", "button": 0},
                             {"type": "pointerUp", "button": 0}])

    def pdf(self):
        return self.send("browsingContext.print", context=self.tab, shrinkToFit=False)["data"]
