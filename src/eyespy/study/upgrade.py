"""Entries of journal format 1, which had only the presets, with what format 2 adds to them."""

from eyespy.study.presets import TRAITS, preset_timeline
from eyespy.study.records import (
    IMAGES,
    NO_TIMELINE,
    OFFSET,
    ONSET,
    Entry,
    Event,
    Planned,
    SessionStart,
    TrialEnd,
)
from eyespy.study.settings.rig import Screen
from eyespy.study.settings.study import Settings


def is_first_format(start: SessionStart) -> bool:
    return bool(start.order) and start.order[0].timeline == NO_TIMELINE


def upgraded(
    start: SessionStart, later: tuple[Entry, ...], settings: Settings, screen: Screen
) -> tuple[Entry, ...]:
    """Return the whole journal. A session that was resumed since has entries of both formats."""
    order = tuple(_planned(planned, start.task, settings, screen) for planned in start.order)
    by_place = {planned.place: planned for planned in order}
    return (
        start.model_copy(update={"order": order, "has_gaze": TRAITS[start.task].has_gaze}),
        *(
            _trial(entry, by_place[entry.place])
            if isinstance(entry, TrialEnd) and entry.timeline == NO_TIMELINE
            else entry
            for entry in later
        ),
    )


def _planned(planned: Planned, task: str, settings: Settings, screen: Screen) -> Planned:
    image = str(planned.image).removeprefix(f"{IMAGES}/")
    timeline = preset_timeline(task, settings, screen, image, planned.box_px, planned.label)
    is_sample = planned.block == "tutorial"
    return planned.model_copy(update={"timeline": timeline, "is_sample": is_sample})


def _trial(trial: TrialEnd, planned: Planned) -> TrialEnd:
    timeline, span_ms = planned.timeline, (trial.onset_local_ms, trial.offset_local_ms)
    beeps = enumerate(trial.beeps_local_ms, 1)
    added = {
        "timeline": timeline,
        "shown_local_ms": {n: span_ms for n, shown in enumerate(timeline.show) if shown.marked},
        "events": (
            Event(kind="screen", name=ONSET, local_ms=span_ms[0]),
            *(Event(kind="sound", name=f"BEEP {n}", local_ms=at_ms) for n, at_ms in beeps),
            Event(kind="screen", name=OFFSET, local_ms=span_ms[1]),
        ),
        "answered_by": "key" if timeline.keys else None,
    }
    return trial.model_copy(update=added)
