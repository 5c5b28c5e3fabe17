"""Real Chromium and Firefox, on the page of a real ``eyespy`` process."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from selenium import webdriver

from tests.rig import MissingRig

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --mute-audio --window-size=1280,860"
)


@contextmanager
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        raise MissingRig("needs these Debian packages, or their like: chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@contextmanager
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (driver := shutil.which("geckodriver"))):
        raise MissingRig("needs Firefox, and Mozilla's geckodriver on the PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for flag in ("--headless", "--width=1280", "--height=860"):
        options.add_argument(flag)
    options.set_preference("media.volume_scale", "0.0")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def console_faults(browser):
    """Return what was logged since the last call. Only Chromium's driver can tell."""
    return browser.get_log("browser") if browser.name == "chrome" else []


@contextmanager
def serving(study, *options, verb="review"):
    """Yield the address that the command prints, and kill the command afterwards."""
    command = [sys.executable, "-m", "eyespy", verb, str(study), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http"))
        finally:
            process.kill()
