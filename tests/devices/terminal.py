"""A pseudo-terminal in place of a trigger box."""

import os
import select
from contextlib import contextmanager

import pytest


class Box:
    def __init__(self):
        self.end, self._port = os.openpty()
        self.port = os.ttyname(self._port)

    def read(self, wait_s=0.2):
        """Return the codes that come before the line has been quiet for a while."""
        codes = []
        while select.select([self.end], [], [], wait_s)[0]:
            codes += os.read(self.end, 1024)
        return codes

    def unplug(self):
        for descriptor in filter(None, (self.end, self._port)):
            os.close(descriptor)
        self.end = self._port = None


@contextmanager
def trigger_box():
    if not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    pytest.importorskip("serial")
    box = Box()
    try:
        yield box
    finally:
        box.unplug()
