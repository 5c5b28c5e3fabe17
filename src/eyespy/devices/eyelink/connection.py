"""The connection to an EyeLink Host PC: commands, and the files on its disk."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from eyespy.common.errors import DeviceError
from eyespy.common.files import digest, keep_as_earlier
from eyespy.common.holds import flush_to_disk, rename
from eyespy.devices.eyelink.call_log import LoggedLink
from eyespy.devices.eyelink.commands import host_software, identify, other_wordings
from eyespy.devices.interfaces import Clock
from eyespy.devices.tracker import CALL_LOG
from eyespy.study.settings.rig import Rig

_TRANSFERS = 3
_NO_REPLY, _COMMAND_TRIES = 1000, 5


def link_lost(doing: str) -> DeviceError:
    return DeviceError(
        f"The link to the tracker was lost while {doing}. Check the Ethernet cable and that the "
        "Host PC's program is running; the recording so far is on the Host PC."
    )


class HostConnection:
    """``pylink`` is SR Research's module, or the simulated Host under the same names."""

    def __init__(self, pylink: Any, rig: Rig, clock: Clock) -> None:
        self._pylink, self._rig, self._clock = pylink, rig, clock
        self._link: Any = None
        self.version_text = ""

    def connect(self) -> None:
        """Connect, and stop and close whatever a killed process left recording."""
        tracker = self._rig.tracker
        if not tracker.address.strip():
            raise DeviceError(
                "rig.toml gives no tracker address. Enter the Host PC's under [tracker], and "
                "check the other values against your lab; or try the task with --dummy."
            )
        try:
            self._link = self._pylink.EyeLink(tracker.address.strip())
        except RuntimeError as fault:
            raise DeviceError(
                f"The tracker at {tracker.address} does not answer ({fault}). Start the Host PC's "
                "program, check the Ethernet cable, and give this computer a fixed address on "
                "the Host's network."
            ) from None
        if CALL_LOG.isEnabledFor(logging.DEBUG):
            self._link = LoggedLink(self._link, self._clock)
        with self._calling("connecting") as link:
            self.version_text = str(link.getTrackerVersionString()).strip()
            found = identify(link.getTrackerVersion(), host_software(self.version_text))
            if found not in (tracker.model, None) or link.getTrackerVersion() not in (2, 3):
                self.close()
                raise DeviceError(
                    f"rig.toml names an {tracker.model}, but the Host PC is "
                    f"{f'an {found}' if found else repr(self.version_text)}. Correct model under "
                    "[tracker]; eyespy drives the II, 1000, 1000 Plus and Portable Duo."
                )
        with self._optional():  # Usually there is nothing to stop or close.
            self._link.stopRecording()
        with suppress(DeviceError):
            self._close_data_file()
        self._require_link("connecting")

    def configure(self, commands: Iterable[str]) -> None:
        """Send settings, and name at once all that the Host refuses."""
        with self._calling("sending the settings"):
            refused = [
                f"`{text}` ({why})"
                for text in commands
                if (why := self._refusal(text)) and all(map(self._refusal, other_wordings(text)))
            ]
        if refused:
            raise DeviceError(
                f"The Host PC refused {', '.join(refused)}. Check [tracker] in rig.toml "
                "against the model, mount and options that the Host PC shows. If its software "
                "lacks a setting, make it there and add its name to skip_commands."
            )

    def fetch(self, name: str, destination: Path) -> None:
        """Copy a closed file from the Host PC, accepting only a whole one."""
        name = name.upper()
        folder, cause = destination.with_name(".partial-transfer"), ""
        for _ in range(_TRANSFERS):
            self._require_link(f"copying {name}")
            # pylink picks another name if this one is taken, so the folder must be empty.
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            try:
                if not (cause := self._receive(name, folder / name)):
                    _put_in_place(folder / name, destination)
                    return
            finally:
                shutil.rmtree(folder, ignore_errors=True)
            self._clock.sleep_ms(500)
        raise DeviceError(
            f"{name} could not be copied from the Host PC ({cause}). Any file that it has "
            "is safe there. Check the cable and this computer's free space, then run "
            "`eyespy recover`."
        )

    def close(self) -> None:
        # After close(), any call on real pylink goes out to the network.
        link, self._link = self._link, None
        if link is not None:
            with suppress(RuntimeError):
                link.close()

    def _refusal(self, command: str) -> str:
        """Return why the Host did not take a command, if it did not."""
        # pylink waits half a second, and a change of the camera's mode can take longer.
        for _ in range(_COMMAND_TRIES):
            try:
                code = self._link.sendCommand(command)
                why = f"code {code}" if code else ""
            except RuntimeError as fault:
                code, why = None, str(fault) or "no reason given"
            self._require_link("sending the settings")
            if code != _NO_REPLY:
                break
        return why

    def _receive(self, name: str, draft: Path) -> str:
        """Return what went wrong, if anything did."""
        try:
            # pylink's C library cannot be trusted with a Windows path that is long or has accents.
            with chdir(draft.parent):
                size = self._link.receiveDataFile(name, draft.name)
        except RuntimeError as fault:
            return str(fault) or "the transfer failed"
        arrived = draft.stat().st_size if draft.is_file() else 0
        if size <= 0:
            return f"the transfer ended with code {size}"
        if arrived != size:
            return f"{arrived:,} of {size:,} bytes arrived"
        flush_to_disk(draft)
        return ""

    def _close_data_file(self) -> None:
        with self._calling("closing the recording") as link:
            link.setOfflineMode()
            self._clock.sleep_ms(500)
            link.closeDataFile()

    def _require_link(self, doing: str) -> None:
        if self._link is None or not self._link.isConnected():
            raise link_lost(doing)

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """Wrap calls that no recording depends on: only a lost link is a fault."""
        with suppress(RuntimeError):
            yield
        self._require_link("talking to the Host PC")

    @contextmanager
    def _calling(self, doing: str) -> Iterator[Any]:
        """Yield the link, and explain the RuntimeError that is pylink's only exception."""
        self._require_link(doing)
        try:
            yield self._link
        except RuntimeError as fault:
            self._require_link(doing)
            raise DeviceError(
                f"The tracker failed while {doing}: {fault}. Look at the Host PC's screen, and "
                "restart its program if it does not respond."
            ) from None


def _put_in_place(draft: Path, destination: Path) -> None:
    """Keep an earlier copy that differs: the Host's file may have been damaged since."""
    if destination.is_file() and digest(destination) != digest(draft):
        keep_as_earlier(destination)
    rename(draft, destination)
