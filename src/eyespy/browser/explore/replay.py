"""All that one trial showed and recorded, on one time axis that counts from its onset."""

import base64
import io
from functools import cache, cached_property
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import soundfile

from eyespy.browser.explore.cells import Json, records
from eyespy.common.errors import InputError
from eyespy.common.pictures import read_rgba
from eyespy.gaze.interest.hits import BOX, numbers
from eyespy.gaze.lines.vote import text_among
from eyespy.pipeline.area_tables import is_read
from eyespy.pipeline.cache import Step
from eyespy.pipeline.scenes import longest_screen_ms
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.pipeline.stored_shape import stored_geometry
from eyespy.sessions.edited import OF_AREA
from eyespy.speech.audio import read_audio
from eyespy.study.trial_edits import AreaBox, AreaPlace

_SOUND_MARGIN_MS = 2000  # of a recording that runs on through other trials
_OF_WORD = ("said", "answer", "onset_ms", "offset_ms", "status", "area_id")
_OF_FIXATION = (
    *("start_ms", "trial_ms", "duration_ms", "x_px", "y_px", "clean_y_px"),
    *("shift_x_px", "shift_y_px", "line", "mended_line", "cleaned"),
)


class Replays:
    """One session's trials. Each cached table is read once, when a trial first needs it."""

    def __init__(self, steps: SessionSteps) -> None:
        self.steps = steps
        self.screen_px = stored_geometry(steps.gaze).screen_px
        self._arrow = cache(Step.arrow)

    def _of(self, step: Step, name: str, trial: int) -> pa.Table:
        table = self._arrow(step, name)
        if table is None or not len(table):
            return pa.table({})
        return table.filter(pc.equal(table["trial"], trial))

    def _shape(self, name: str, trial: int) -> list[Json]:
        return self._of(self.steps.gaze, f"shape_{name}", trial).to_pylist()  # type: ignore[no-any-return]

    def describe(self, trial: int) -> Json:
        gaze, joined = self.steps.gaze, self.steps.joined
        (own,), screens = self._shape("trials", trial), self._screens(trial)
        speed = own["clock_speed"] or 1
        fixations = self._of(gaze, "cleaned", trial).to_pandas().reindex(columns=_OF_FIXATION)
        fixations[["trial_ms", "duration_ms"]] /= speed
        events, words, answers = (
            self._of(joined, name, trial) for name in ("events", "words", "answers")
        )
        said = (words if len(words) else answers).to_pandas()
        said = said.reindex(columns=_OF_WORD)
        return {
            "screen_px": self.screen_px,
            "end_ms": own["end_ms"],
            "still_ms": longest_screen_ms(screens, own["end_ms"] or np.inf),
            "screens": screens,
            "areas": self.areas(trial),
            "n_lines": self.n_lines(trial),
            "fixations": records(fixations),
            "samples": _packed(self._of(gaze, "samples", trial), speed),
            "events": records(events.to_pandas().filter(["time_ms", "event_kind", "event"])),
            "words": records(said.dropna(subset="onset_ms")),
            "sound": self._sound(trial),
        }

    @cached_property
    def _is_read(self) -> bool:
        return is_read(self.steps.gaze.table("shape_prompts"), self.steps.gaze.table("shape_areas"))

    def n_lines(self, trial: int, move: AreaBox | None = None) -> int:
        """Return how many lines the longest text has, after any ``move``; 0 if there is none."""
        areas = self._of(self.steps.gaze, "shape_areas", trial).to_pandas()
        if len(areas) < 2:
            return 0
        if move:
            areas.loc[areas["area_id"].isin([move.area_id]), list(BOX)] = move.box_px
        screens = areas.sort_values("area_id").groupby(["start_ms", "end_ms"], dropna=False)
        layouts = (text_among(screen, self._is_read) for _, screen in screens)
        return max((len(layout.line_y_px) for layout in layouts if layout), default=0)

    def fixation_starts_ms(self, trial: int) -> set[float]:
        return set(numbers(self._of(self.steps.gaze, "cleaned", trial).to_pandas(), "start_ms"))

    def area_box(self, trial: int, area_id: int | None) -> AreaPlace | None:
        """Return what an area is called and where it first stands, if the trial has it."""
        own = (area for area in self.areas(trial) if area["area_id"] == area_id)
        return next(map(itemgetter(*OF_AREA), own), None)

    def areas(self, trial: int) -> list[Json]:
        return self._shape("areas", trial) + self._shape("drawn_areas", trial)

    def _screens(self, trial: int) -> list[Json]:
        screens, (own,) = self._shape("screens", trial), self._shape("trials", trial)
        if own["image"] and not any(row["image"] for row in screens):
            screens.append({"image": own["image"]})
        return screens

    def picture(self, trial: int, number: int) -> bytes:
        """Return the picture of one of a trial's screens as PNG."""
        images = dict(enumerate(row["image"] for row in self._screens(trial)))
        if not (image := images.get(number)):
            raise InputError(f"Trial {trial} has no picture {number}.")
        path: Path = self.steps.study.root / image
        if path.suffix.lower() == ".png":
            return path.read_bytes()
        read_rgba(path).save(png := io.BytesIO(), "PNG", compress_level=1)
        return png.getvalue()

    def _sound(self, trial: int) -> Json | None:
        """Return a trial's part of its sound file, and when in the trial that begins."""
        if not (found := self._shape("audio", trial)):
            return None
        (audio,), (own,) = found, self._shape("trials", trial)
        start_ms, speed = audio["start_ms"] or 0, audio["speed"] or 1
        from_ms = max(0, (-(own["baseline_ms"] or 0) - _SOUND_MARGIN_MS - start_ms) / speed)
        until_ms = ((own["end_ms"] or np.inf) + _SOUND_MARGIN_MS - start_ms) / speed
        return {
            "file": audio["file"],
            "span_ms": (round(from_ms), until_ms if np.isfinite(until_ms) else None),
            "start_ms": start_ms + speed * round(from_ms),
            "speed": speed,
            "is_placed": audio["start_ms"] is not None,
        }

    def wav(self, trial: int) -> bytes:
        """Return the channel that the analysis listens to."""
        if not (sound := self._sound(trial)):
            raise InputError(f"Trial {trial} has no sound.")
        from_ms, until_ms = sound["span_ms"]
        heard = read_audio(
            self.steps.study.root / sound["file"], None, (from_ms, until_ms or np.inf)
        )
        samples = heard.samples.clip(-1, 1)
        soundfile.write(wav := io.BytesIO(), samples, heard.rate_hz, "PCM_16", format="WAV")
        return wav.getvalue()


def _packed(samples: pa.Table, clock_speed: float) -> dict[str, str]:
    """Return the samples' columns as 32-bit floats in base64."""
    table: pd.DataFrame = samples.to_pandas()
    columns = {name: numbers(table, name) for name in ("x_px", "y_px")}
    pupil = numbers(table, "recorded_pupil")
    columns |= {"pupil": np.where(pupil > 0, pupil, np.nan)}
    columns |= {"time_ms": numbers(table, "trial_ms") / clock_speed}
    return {n: base64.b64encode(v.astype("<f4").tobytes()).decode() for n, v in columns.items()}
