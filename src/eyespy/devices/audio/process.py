"""The real sound card, served by a process of its own.

pylink keeps Python's lock through each call, for up to 300 ms, and would starve an audio callback
in the experiment's process. So only the rings are here, in memory that both processes share.

The process runs this module, not multiprocessing, which on Windows would run the user's script
again. It gets one request and gives one reply, and ends when its input closes: also after a kill.
"""

import faulthandler
import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, suppress
from mmap import mmap
from typing import Any

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.buffers import Buffers, memory_bytes
from eyespy.devices.audio.card import OpenCard, list_devices, open_card
from eyespy.devices.clock import SystemClock, origin_s
from eyespy.devices.interfaces import Clock
from eyespy.devices.libraries import load_library
from eyespy.study.settings.rig import Audio

_OPENING_S, _CLOSING_S = 30, 3
_PRIORITY = 4
"""Real-time, and below the sound server's 5."""


class CardProcess:
    """A ``SoundCard``. Each stream has a new process, which also sees newly plugged devices."""

    def open(self, settings: Audio, clock: Clock, listen: bool, kept_s: int) -> OpenCard:
        size = memory_bytes(settings.rate_hz, kept_s)
        with ExitStack() as stack:
            handle = _new_memory(size, stack)
            memory = _mapped(handle, size)
            buffers = Buffers(settings.rate_hz, kept_s, clock, memory)
            request = {
                "memory": handle,
                "settings": settings.model_dump(),
                "listen": listen,
                "kept_s": kept_s,
                "origin_s": origin_s(clock),
            }
            # sounddevice hides ASIO unless asked, and asking renumbers the other devices.
            asio = "asio" in f"{settings.microphone} {settings.loudspeaker}".lower()
            process = _start(asio, inherited=[handle] if isinstance(handle, int) else [])
        reply = _ask(process, request)
        latency_ms = tuple(reply["latency_ms"])
        return OpenCard(buffers, reply["host_api"], latency_ms, lambda: _end(process))

    def devices(self) -> list[dict[str, Any]]:
        process = _start(asio=False, inherited=[])
        found: list[dict[str, Any]] = _ask(process, {})["devices"]
        _end(process)
        return found


def _new_memory(size: int, stack: ExitStack) -> str | int:
    """Return a name on Windows, elsewhere a descriptor. No kill leaves either behind."""
    if sys.platform == "win32":
        return f"eyespy-audio-{uuid.uuid4().hex}"
    if sys.platform == "linux":
        descriptor = os.memfd_create("eyespy-audio")
        stack.callback(os.close, descriptor)
    else:
        descriptor = stack.enter_context(tempfile.TemporaryFile()).fileno()  # noqa: SIM115
    os.ftruncate(descriptor, size)
    return descriptor


def _mapped(handle: Any, size: int) -> mmap:
    if sys.platform == "win32":
        return mmap(-1, size, tagname=handle)
    return mmap(handle, size)


def _start(asio: bool, inherited: list[int]) -> subprocess.Popen[bytes]:
    changes = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | changes | ({"SD_ENABLE_ASIO": "1"} if asio else {}),
        pass_fds=inherited,
    )


def _ask(process: subprocess.Popen[bytes], request: dict[str, Any]) -> dict[str, Any]:
    assert process.stdin and process.stdout
    try:
        with suppress(OSError):  # If it has ended already, the missing reply tells.
            process.stdin.write(f"{json.dumps(request)}\n".encode())
            process.stdin.flush()
        if not (line := process.stdout.readline()):
            raise DeviceError(
                f"The sound driver crashed or hung (status {process.wait()}). Restart the "
                "computer, or choose other devices under [audio] in rig.toml."
            )
        reply: dict[str, Any] = json.loads(line)
        if "fault" in reply:
            raise DeviceError(reply["fault"])
    except BaseException:
        _end(process)
        raise
    return reply


def _end(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_CLOSING_S)
    except subprocess.TimeoutExpired:  # Closing an unplugged device can hang.
        process.kill()
        process.communicate()


def _answer(request: dict[str, Any], stack: ExitStack) -> dict[str, Any]:
    try:
        sounddevice = load_library("sounddevice", "lab")
    except DeviceError as fault:
        raise DeviceError(f"{fault} On Debian and Ubuntu it needs libportaudio2.") from None
    if not request:
        return {"devices": list_devices(sounddevice)}
    settings, clock = Audio(**request["settings"]), SystemClock(request["origin_s"])
    memory = _mapped(request["memory"], memory_bytes(settings.rate_hz, request["kept_s"]))
    gc.freeze()  # Or a collection would go through every module inside a callback.
    if sys.platform == "linux":  # Elsewhere the system itself puts audio first.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(_PRIORITY))
    card = open_card(sounddevice, settings, clock, request["listen"], request["kept_s"], memory)
    stack.callback(card.close)
    return {"host_api": card.host_api, "latency_ms": card.latency_ms}


def _end_within(limit_s: float) -> None:
    """A driver that hangs must not freeze the experiment, or keep the microphone after its kill.

    This timer works even if the driver has Python's lock.
    """
    faulthandler.dump_traceback_later(limit_s, exit=True, file=1)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the experiment to answer.
    with os.fdopen(os.dup(1), "w") as replies, ExitStack() as stack:
        # Drivers print, and that must not pass for the reply.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not (line := sys.stdin.readline()):
            return
        _end_within(_OPENING_S)
        try:
            reply = _answer(json.loads(line), stack)
        except DeviceError as fault:
            reply = {"fault": str(fault)}
        faulthandler.cancel_dump_traceback_later()
        with suppress(OSError):  # The experiment may have been killed by now.
            os.write(replies.fileno(), f"{json.dumps(reply)}\n".encode())
        sys.stdin.read()
        _end_within(_CLOSING_S)


if __name__ == "__main__":
    _serve()
