"""[verbal], [manual] and [viewing] as timelines."""

from collections.abc import Iterable
from dataclasses import dataclass

from eyespy.study.geometry import size_px
from eyespy.study.settings.rig import Screen
from eyespy.study.settings.study import Settings
from eyespy.study.timeline import Area, Box, Played, Shown, Timeline, Window

NOISE = "viewing/noise.png"
_AFTER_KEY_MS = 400


@dataclass(frozen=True)
class Traits:
    """What a short task has. Other code asks this, and never the task's name."""

    has_gaze: bool = True
    has_conditions: bool = True
    """Without them it shows each stimulus small and plain."""
    has_answers: bool = True
    has_keys: bool = False
    has_tutorials: bool = False
    images: tuple[str, ...] = ()
    """Those that it shows beside the stimuli."""


TRAITS = {
    "verbal": Traits(has_tutorials=True),
    "manual": Traits(has_gaze=False, has_conditions=False, has_keys=True),
    "viewing": Traits(has_answers=False, images=(NOISE,)),
}


def have_answers(short_tasks: Iterable[str]) -> bool:
    return any(TRAITS[task].has_answers for task in short_tasks)


def other_images(settings: Settings) -> list[str]:
    """Return what the study's short tasks show beside the stimuli."""
    return [name for task in settings.short_tasks for name in TRAITS[task].images]


def preset_timeline(
    task: str, settings: Settings, screen: Screen, image: str, ink_px: Box | None, label: str | None
) -> Timeline:
    """Return the trial of one centred ``image``, whose stimulus lies in ``ink_px``."""
    areas = (Area(name="stimulus", box_px=ink_px),) if ink_px else ()
    picture = Shown(image=image, box_px=(0, 0, screen.width_px, screen.height_px), areas=areas)
    if task == "manual":
        return _manual(settings, screen, picture, label)
    return _verbal(settings, screen, picture) if task == "verbal" else _viewing(settings, picture)


def _verbal(settings: Settings, screen: Screen, picture: Shown) -> Timeline:
    verbal, window_px = settings.verbal, None
    if verbal.gaze_window_deg:
        radius_px = size_px(screen, 2 * verbal.gaze_window_deg) // 2
        window_px = radius_px, size_px(screen, verbal.gaze_window_edge_deg)
    return Timeline(
        show=(picture,),
        play=tuple(
            Played(tone_hz=verbal.beep_hz, from_ms=opens_ms, to_ms=opens_ms + verbal.beep_ms)
            for opens_ms, _ in verbal.windows_ms
        ),
        listen=tuple(Window(opens_ms=a, closes_ms=b) for a, b in verbal.windows_ms),
        baseline_ms=verbal.baseline_ms,
        timeout_ms=verbal.duration_ms,
        audio_tail_ms=verbal.audio_tail_ms,
        error_tone=(verbal.error_hz, verbal.error_ms),
        gaze_window_px=window_px,
    )


def _manual(settings: Settings, screen: Screen, picture: Shown, label: str | None) -> Timeline:
    manual, side_px = settings.manual, size_px(screen, settings.stimuli.manual_size_deg)
    box_px = (screen.width_px - side_px) // 2, (screen.height_px - side_px) // 2, side_px, side_px
    cross = Shown(box_px=box_px, from_ms=-manual.cross_ms, to_ms=0, marked=False)
    return Timeline(
        show=(cross, picture) if manual.cross_ms else (picture,),
        start="none",
        end=("key",),
        timeout_ms=manual.timeout_ms,
        keys={manual.key_of(answer): answer for answer in settings.answers.words},
        expect=label,
        feedback=manual.feedback,
        blank_ms=_AFTER_KEY_MS,
    )


def _viewing(settings: Settings, picture: Shown) -> Timeline:
    end_ms, noise_ms = settings.viewing.duration_ms, settings.viewing.noise_ms
    noises = [
        Shown(image=NOISE, box_px=picture.box_px, from_ms=ms, to_ms=ms + noise_ms, marked=False)
        for ms in ((-noise_ms, end_ms) if noise_ms else ())
    ]
    return Timeline(show=(picture, *noises), timeout_ms=end_ms)
