"""[verbal], [manual] and [viewing] as timelines."""

from eyespy.study.geometry import size_px
from eyespy.study.settings.rig import Screen
from eyespy.study.settings.study import Settings
from eyespy.study.timeline import Area, Box, Played, Shown, Timeline, Window

NOISE = "viewing/noise.png"
_AFTER_KEY_MS = 400


def has_gaze(task: str) -> bool:
    return task != "manual"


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
