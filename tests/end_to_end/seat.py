"""Sitting at a live session from outside: real keys, a real pointer, and the screen's pixels."""

import json
import queue
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from PIL import ImageGrab

from tests.end_to_end.narrator import PREFIX

REPOSITORY = Path(__file__).parents[2]
KEYPAD = dict(
    zip("0123456789", ["90", "87", "88", "89", "83", "84", "85", "79", "80", "81"], strict=True)
)
_PATIENCE_S = 120


def press(key):
    subprocess.run(["xdotool", "key", "--delay", "30", key], check=True)


def point(x_px, y_px):
    subprocess.run(["xdotool", "mousemove", str(x_px), str(y_px)], check=True)


def screenshot():
    return ImageGrab.grab()


class Seat:
    def __init__(self, process, errors):
        self.process, self._errors = process, errors
        self.printed = []
        self._screens = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            if line.startswith(PREFIX):
                self._screens.put(SimpleNamespace(**json.loads(line.removeprefix(PREFIX))))
            else:
                self.printed.append(line)
        self._screens.put(None)

    def screens(self):
        """Yield each screen until the process ends. Slides, set-up and dots are then passed."""
        while screen := self._screens.get(timeout=_PATIENCE_S):
            screen.passed_by = {"button": "space", "drift_target": "space", "setup": "o"}.get(
                screen.asks
            )
            if screen.key == "y":  # go on without a validation
                screen.passed_by = "y"
            yield screen
            if screen.asks == "drift_target":
                point(512, 384)
            while screen.passed_by and self._screens.empty():
                time.sleep(0.3)
                press(screen.passed_by)
                self.wait(2)

    def wait(self, limit_s):
        """Wait for the next screen, and tell whether it came."""
        deadline = time.monotonic() + limit_s
        while self._screens.empty() and time.monotonic() < deadline:
            time.sleep(0.02)
        return not self._screens.empty()

    def outcome(self):
        """Return the exit status, and all that was printed."""
        status = self.process.wait(_PATIENCE_S)
        self._errors.seek(0)
        return status, "".join(self.printed) + self._errors.read()


@contextmanager
def seated(*arguments):
    point(512, 384)
    command = [sys.executable, "-m", "tests.end_to_end.narrator", *map(str, arguments)]
    options = {
        "cwd": REPOSITORY,
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "text": True,
    }
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stderr=errors, **options) as process,
    ):
        try:
            yield Seat(process, errors)
        finally:
            process.kill()
            process.wait()
