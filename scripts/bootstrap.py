"""Set-up that scripts/demo and scripts/test share. It needs only the standard library."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ROOT / "constraints.txt"
# The tests start Xvfb and PulseAudio themselves, through tests/rig.py.
RIG_PACKAGES = [
    *("xvfb", "xdotool", "libgl1", "libgl1-mesa-dri", "libglx-mesa0", "libglu1-mesa"),
    *("fontconfig", "fonts-dejavu-core", "fonts-noto-cjk", "libfribidi0"),
    *("libportaudio2", "libasound2-plugins"),
    *("pulseaudio", "pulseaudio-utils", "espeak-ng"),
]


def run(*command: object, **options: object) -> None:
    """Run a command, and stop with its status if it fails."""
    if status := subprocess.call([str(part) for part in command], **options):
        sys.exit(status)


def install_system_packages(names: list[str]) -> None:
    """Install the Debian packages that are missing; on other systems, name them."""
    if not shutil.which("apt-get"):
        print(f"Install these with your system's package manager: {', '.join(names)}.")
        return
    listing = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *names]
    states = subprocess.run(listing, capture_output=True, text=True).stdout.splitlines()
    if missing := [name for name in names if f"{name} installed" not in states]:
        print(f"Installing {', '.join(missing)}", flush=True)
        apt = [*([] if os.geteuid() == 0 else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive"]
        run(*apt, "apt-get", "update", "-qq")
        run(*apt, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing)


def _succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], capture_output=True).returncode == 0


def _install_cpu_torch(pip: list[object], uv: list[object]) -> None:
    """On Linux the usual torch brings gigabytes of GPU libraries, so try for the CPU build."""
    torch = next(pin for pin in CONSTRAINTS.read_text().split() if pin.startswith("torch=="))
    if not (
        _succeeds(*pip, "--no-deps", f"{torch}+cpu")
        # uv knows where PyTorch publishes its CPU builds.
        or _succeeds(*uv, "--no-deps", "--torch-backend", "cpu", torch)
    ):
        print("No CPU build of torch could be had; installing the larger general one.")


def environment() -> Path:
    """Make an environment in the checkout if there is none, and return its folder of programs."""
    if sys.version_info[:2] not in ((3, 11), (3, 12)):
        sys.exit("eyespy needs Python 3.11 or 3.12. Try: python3.11 " + sys.argv[0])
    home = ROOT / f".venv-{sys.version_info.major}.{sys.version_info.minor}"
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    if not shutil.which("pip", path=programs):
        if not importlib.util.find_spec("ensurepip"):
            install_system_packages(["python3-venv"])
        venv.create(home, with_pip=True, symlinks=os.name != "nt")
    return programs


def prepare(extras: list[str], *, precompile: bool = True) -> Path:
    """Install eyespy into the checkout's environment, and return its folder of programs."""
    programs = environment()
    home, python = programs.parent, programs / "python"
    wanted = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)
    done = home / "-".join(["installed", hashlib.sha256(wanted).hexdigest()[:12], *extras])
    if done.exists():
        return programs
    print(f"Installing eyespy into {home.name}; the first time takes some minutes.", flush=True)
    pip = [python, "-m", "pip", "install", "--quiet", *([] if precompile else ["--no-compile"])]
    uv = [python, "-m", "uv", "pip", "install", "--quiet", "--python", python, "--directory", ROOT]
    uv += ["--compile-bytecode"] if precompile else []
    run(*pip, "--constraint", CONSTRAINTS, "uv")
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        _install_cpu_torch(pip, uv)
    # Both installers keep the torch that is there.
    project = f".[{','.join(extras)}]" if extras else "."
    pinned = ["--constraint", CONSTRAINTS.name, "--editable", project]
    # uv is several times faster, but only pip knows of a mirror that pip's own settings name.
    if not _succeeds(*uv, *pinned):
        run(*pip, *pinned, cwd=ROOT)
    done.touch()
    return programs
