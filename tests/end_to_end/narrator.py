"""Runs `eyespy` or an experiment script unchanged, but says on stdout which screen is up."""

import json
import runpy
import sys

from eyespy.lab import live
from eyespy.simulation.console import WatchedDisplay

PREFIX = "SCREEN "


def narrate(scene, flip_ms):
    texts = " ".join(getattr(item, "text", "") for item in scene.items)
    kinds = [type(item).__name__ for item in scene.items]
    told = {**vars(scene.cue), "planned": None, "text": texts, "items": kinds}
    print(PREFIX + json.dumps(told), flush=True)


def main():
    open_window = live.open_window

    def narrated(*arguments, **options):
        display, keys = open_window(*arguments, **options)
        display = WatchedDisplay(display)
        display.watchers.append(narrate)
        return display, keys

    live.open_window = narrated
    if sys.argv[1].endswith(".py"):
        del sys.argv[0]
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        runpy.run_module("eyespy", run_name="__main__")


if __name__ == "__main__":
    main()
