"""Drives a real PsychoPy window in a process of its own, and saves what the X server shows."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageGrab

from eyespy.common.errors import DeviceError
from eyespy.devices.clock import SystemClock
from eyespy.devices.eyelink.calibration import make_screen
from eyespy.devices.interfaces import Cross, GazeWindow, Picture, Target, Text
from eyespy.devices.lab import open_window
from eyespy.study.settings.rig import Screen
from eyespy.study.settings.texts import OperatorTexts

# X11's codes of the keys that the US layout calls Q, A, Y, Z, M and 1.
LAYOUTS = dict.fromkeys(("fr", "de", "il", "us"), (24, 38, 29, 52, 58, 10))
NOTES = """
import pyglet
window = pyglet.window.Window(50, 50, caption="notes")
window.activate()
window.dispatch_events()
print(flush=True)
__import__("sys").stdin.read()
"""


class Hairs:
    def draw_cross_hair(self):
        self.draw_line(96, 70, 96, 90, 2)
        self.draw_line(86, 80, 106, 80, 2)
        self.draw_lozenge(46, 50, 100, 60, 4)


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def main(folder):
    clock, found = SystemClock(), {}
    try:
        open_window(Screen(width_px=1920, height_px=1080), clock)
    except DeviceError as fault:
        found["refusal"] = str(fault)
    display, keys = open_window(Screen(refresh_hz=20), clock)

    def grab(name):
        ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(folder / f"{name}.shown.png")

    def show(name, *items, gaze_px=None):
        display.show(display.prepare(*items), gaze_px)
        grab(name)

    for path in sorted(folder.glob("*.given.png")):
        show(path.name.split(".")[0], Picture(path))
    Image.new("L", display.size_px, 0).save(folder / "black.png")
    masked = Picture(folder / "black.png"), GazeWindow(60, 20)
    show("window", *masked, gaze_px=(300, 200))
    show("blink", *masked)
    show("target", Target((100, 700)))
    show("cross", Cross(24))
    show("text", Text("Grüße <b>100%</b>\n\n" + "A long instruction. " * 150))
    blank = display.prepare()
    found["flips_ms"] = [display.show(blank) for _ in range(11)]

    screen = make_screen(SimpleNamespace(EyeLinkCustomDisplay=Hairs))
    screen.attach(None, None, (clock, display, keys, None), OperatorTexts())
    with screen.running("Eye tracker set-up: calibrate, then validate"):
        screen.setup_cal_display()
        grab("menu")
        screen.setup_image_display(192, 160)
        screen.image_title("Left eye, pupil threshold 96")
        screen.set_image_palette(*[list(range(0, 256, 2))] * 3)
        for line in range(1, 321):
            far = np.hypot(np.arange(384) - 192, line - 160) > 40
            screen.draw_image_line(384, line, 320, np.where(far, 70, 5).tolist())
        grab("camera")

    def typed(*names):
        xdotool("key", *names)
        clock.sleep_ms(300)
        return [press.name for press in keys.poll()]

    xdotool("mousemove", 200, 100)
    keys.poll()
    found["before_ms"] = clock.now_ms()
    xdotool("key", "--delay", 3, 79, 90, "4", "space", "keydown", "c")  # 79, 90: keypad 7 and 0
    found["after_ms"] = clock.now_ms()
    clock.sleep_ms(600)
    presses = keys.poll() + keys.poll()
    xdotool("keyup", "c")
    clock.sleep_ms(100)
    found["presses"] = [(press.name, press.time_ms) for press in presses + keys.poll()]
    for layout, codes in LAYOUTS.items():
        subprocess.run(["setxkbmap", layout], check=True)
        keys.poll()
        found[layout] = typed(*codes)
    ours = subprocess.check_output(["xdotool", "getwindowfocus", "-f"], text=True).strip()
    other = subprocess.Popen([sys.executable, "-c", NOTES], stdin=-1, stdout=-1)
    other.stdout.readline()
    found["in_another_window"] = typed("space", "q")
    other.communicate()
    xdotool("windowfocus", ours)
    found["after_a_click"] = typed("space")
    found["pointer_px"] = display.pointer_px()
    found["has_vsync"] = display.has_vsync
    display.close()
    (folder / "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
