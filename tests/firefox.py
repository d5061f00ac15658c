"""Driving Debian's Firefox, which Playwright cannot, by its own Marionette protocol."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

_READY = """() => new Promise((done) => setInterval(
    () => document.querySelector("#map.ready") && done(), 20))"""


class Page:
    """As much of Playwright's page as `report_pages` needs to run scripts."""

    def __init__(self, stream):
        self._stream = stream
        self._read()  # the greeting
        self.send("NewSession")

    def send(self, command, **parameters):
        text = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(text), text))
        self._stream.flush()
        *_, error, result = self._read()
        assert error is None, error
        return result

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self.send("ExecuteScript", script=script, args=[argument])["value"]

    def _read(self):
        size = b""
        while (letter := self._stream.read(1)) not in (b":", b""):
            size += letter
        return json.loads(self._stream.read(int(size)))


@contextmanager
def firefox(folder):
    """Gives a function that opens a report, in a Firefox of its own that is kept in `folder`."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH: apt-get install firefox-esr")
    (profile := folder / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}, **quiet)
    try:
        address = "127.0.0.1", _port(profile / "MarionetteActivePort")
        with socket.create_connection(address, 120) as link, link.makefile("rwb") as stream:
            page, path = Page(stream), folder / "firefox.html"

            def open_page(html):
                path.write_text(html, encoding="utf-8")
                page.send("Navigate", url=path.as_uri())
                page.evaluate(_READY)
                return page

            yield open_page
    finally:
        process.terminate()
        process.wait()


def _port(path):
    for _ in range(1200):
        if path.exists() and (text := path.read_text()):
            return int(text)
        time.sleep(0.1)
    pytest.fail("Firefox did not start.")
