"""The simulated Host PC itself: its clock, mode, data file, recording and button box."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from eyespy.devices.interfaces import Clock
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Blink, Fixation, Saccade
from eyespy.simulation.clock import DeviceClock, block_ms
from eyespy.simulation.eyes import GazeSource
from eyespy.simulation.faults import Faults, Timing
from eyespy.simulation.host.accuracy import Accuracy
from eyespy.simulation.host.block import SimulatedBlock
from eyespy.simulation.host.commands import MODELS, HostRefusal, HostSettings
from eyespy.simulation.host.disk import Disk
from eyespy.study.geometry import size_deg
from eyespy.study.settings.rig import Rig

LINK_DELAY_MS = 0.5
# Between two processes the Host's clock runs on by more than any trial can have lasted.
_ABSENCE_MS = 600_000


class HostPc:
    """Times are on the tracker's clock unless they are called local."""

    def __init__(
        self,
        rig: Rig,
        folder: Path,
        local: Clock,
        source: GazeSource,
        timing: Timing,
        faults: Faults,
        seed: int,
    ) -> None:
        self.local, self.timing, self.faults = local, timing, faults
        self.rng = np.random.default_rng(seed)
        self._switch_rng = np.random.default_rng([seed, 1])
        self.disk = Disk(folder)
        saved_ms = self.disk.state.time_ms
        now_ms = saved_ms + _ABSENCE_MS if saved_ms else self.rng.uniform(3e5, 9e6)
        since_zero_ms = DeviceClock(0, timing.tracker_ppm).at(local.now_ms())
        self.clock = DeviceClock(now_ms - since_zero_ms, timing.tracker_ppm)
        self.settings = HostSettings(MODELS[rig.tracker.model])
        self.px_per_deg = 1 / size_deg(rig.screen, 1)
        self.accuracy = Accuracy(self.settings, faults, source.error_deg, self.px_per_deg, self.rng)
        self.mode: Literal["setup", "offline", "recording"] = (
            "recording" if self.disk.state.recording else "setup"
        )
        self.commands: list[str] = []
        self.rejected: list[str] = []
        """The commands that this model does not have, or whose values it does not take."""
        self.block: SimulatedBlock | None = None
        self.last_press = (0, 0)
        self._source = source
        self._presses_local_ms: list[float] = []
        self._pending: list[bytes] = []
        self._to_file: tuple[bool, tuple[type, ...]] = (False, ())

    def now_ms(self) -> float:
        return self.clock.at(self.local.now_ms())

    def switch_mode(self) -> None:
        """Keep the experiment waiting, as pylink does. Most switches are among the shorter."""
        block_ms(
            self.local, math.exp(self._switch_rng.uniform(*np.log(self.timing.mode_switch_ms)))
        )

    def command(self, text: str) -> bool:
        """Carry out a command, and tell whether the Host knew it."""
        self.commands.append(text)
        name = self.settings.apply(text, self.mode == "offline")
        if name is None:
            self.rejected.append(text)
        elif name == "add_file_preamble_text":
            if self.disk.preamble is None:
                raise HostRefusal("add_file_preamble_text must come right after openDataFile")
            self.disk.add_preamble(self.settings.values[name][1:-1])
        return name is not None

    def note(self, *texts: str, delay_ms: float = 0) -> None:
        """Put messages into the data file."""
        at_ms = self.now_ms() + delay_ms
        self._record(b"".join(edf_writer.message(at_ms, text) for text in texts))

    def intend_presses(self, times_local_ms: Iterable[float]) -> None:
        """Have the button box pressed at these times, in place of any presses still to come."""
        self.read_buttons()
        self._presses_local_ms = sorted(times_local_ms, reverse=True)

    def read_buttons(self) -> None:
        while self._presses_local_ms and self._presses_local_ms[-1] <= self.local.now_ms():
            at_ms = math.floor(self.clock.at(self._presses_local_ms.pop()))
            button = self.settings.accept_button or 1
            self.last_press = (button, at_ms)
            if self.settings.lists("file_event_filter", "BUTTON"):
                self._record(edf_writer.button(at_ms, button, True))
                self._record(edf_writer.button(at_ms + 1, button, False))

    def kinds(self, event_filter: str) -> tuple[type, ...]:
        """Return the kinds of event that a filter lets through."""
        kinds = (Fixation, Saccade, Blink)
        return tuple(k for k in kinds if self.settings.lists(event_filter, k.__name__.upper()))

    def start_recording(self, samples: bool, events: bool) -> SimulatedBlock:
        setup, start_ms = self.settings.setup(self.px_per_deg), math.ceil(self.now_ms())
        corners = " ".join(f"{px:.2f}" for px in self.settings.numbers("screen_pixel_coords"))
        self.note(f"GAZE_COORDS {corners}")
        self.disk.write(edf_writer.start_block(start_ms, setup))
        self.mode, self.disk.state.recording = "recording", setup
        self.disk.save(start_ms)
        self._to_file = (
            samples and self.settings.lists("file_sample_data", "GAZE"),
            self.kinds("file_event_filter") if events else (),
        )
        errors_px = self.accuracy.errors_deg * self.px_per_deg
        saccade_deg_s = self.settings.saccade_deg_s
        self.block = SimulatedBlock(
            setup, start_ms, self._source, self.clock, errors_px, saccade_deg_s, self.rng
        )
        return self.block

    def track(self) -> None:
        """Bring the recording up to what the link can have delivered by now.

        This runs inside the experiment's frames, so the file gets the block only when it ends.
        """
        if self.block:
            self.block.advance(self.now_ms() - LINK_DELAY_MS)

    def go_offline(self) -> None:
        """End any recording, also one that a killed process left running."""
        if setup := self.disk.state.recording:
            now_ms = self.now_ms()
            if self.block:
                self.block.finish(now_ms)
            self._store()
            self.disk.state.recording = self.block = None
            self.disk.save(now_ms)
            self.disk.write(edf_writer.end_block(math.floor(now_ms) + 1, setup))
        self.mode = "offline"

    def hang_up(self) -> None:
        """Keep what there is: the Host goes on as it was when its experiment leaves."""
        self.track()
        self._store()
        self.disk.release()

    def _record(self, records: bytes) -> None:
        if self.block:
            self._pending.append(records)
        else:
            self.disk.write(records)

    def _store(self) -> None:
        if self.block:
            self.disk.write(self.block.unstored(*self._to_file) + b"".join(self._pending))
            self._pending.clear()
