"""The verbal task: a stimulus that is named aloud after each beep, with gaze recorded."""

from functools import partial

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.listening import LiveVoiceKey
from eyespy.devices.audio.sounds import tone
from eyespy.devices.interfaces import Cue, GazeWindow, Item, Picture, Text
from eyespy.study.geometry import size_px
from eyespy.study.records import Planned, TrialEnd
from eyespy.tasks.blocks import Measures, Practice, run_practice, run_test
from eyespy.tasks.frames import Frames
from eyespy.tasks.stage import Stage
from eyespy.tasks.tracking import mark_offset, mark_onset, recorded
from eyespy.tasks.tutorials import run_tutorials

_COMMENT_MS = {True: 1000, False: 2500}
_FIRST_TRY_MS = 5000
_LISTEN_MS = 30_000
_DECISION_WAIT_MS = 3000


def procedure(stage: Stage) -> None:
    texts, key = stage.texts, LiveVoiceKey(stage.audio)

    def comment(done: TrialEnd) -> None:
        quick = all(done.on_time)
        stage.notice(texts.on_time if quick else texts.too_slow, _COMMENT_MS[quick])

    stage.introduce(texts.verbal_introduction)
    stage.calibrate()
    check_microphone(stage, key)
    stage.once("tutorials", partial(run_tutorials, stage))
    rule = Practice(
        stage.settings.verbal.practice_tries, lambda done: all(done.on_time), comment=comment
    )
    run_practice(stage, partial(trial, key), texts.verbal_practice, rule)
    run_test(stage, partial(trial, key), texts.verbal_test)
    stage.calibrate(closing=True)


def check_microphone(stage: Stage, key: LiveVoiceKey) -> None:
    """Go on once the voice key hears a word, or the experimenter skips the test."""
    stage.skip_pressed = False
    texts = stage.texts
    for text, wait_ms in (
        (texts.microphone_test, _FIRST_TRY_MS),
        (texts.microphone_retry, _LISTEN_MS),
    ):
        scene = stage.display.prepare(Text(text), cue=Cue("say_continue"))
        start_ms = stage.clock.now_ms()
        for shown_ms, _ in stage.frames_of(scene):
            stage.audio.check()
            if stage.skip_pressed or key.heard_since(start_ms):
                return
            if shown_ms > wait_ms:
                break
    raise DeviceError(
        "The microphone heard no voice. Check that it is switched on, near the mouth, and the "
        "one that rig.toml names, and raise its level. S skips the microphone test."
    )


def trial(key: LiveVoiceKey, stage: Stage, planned: Planned, number: int) -> Measures:
    verbal, audio, screen = stage.settings.verbal, stage.audio, stage.study.rig.screen
    items: list[Item] = [Picture(stage.log.folder / planned.image)]
    if verbal.gaze_window_deg:
        radius_px = size_px(screen, 2 * verbal.gaze_window_deg) // 2
        items.append(GazeWindow(radius_px, size_px(screen, verbal.gaze_window_edge_deg)))
    cue = Cue("verbal", number, planned.stimulus, planned.condition)
    picture = stage.display.prepare(*items, cue=cue)
    beep = tone(verbal.beep_hz, verbal.beep_ms, audio.rate_hz)
    error = tone(verbal.error_hz, verbal.error_ms, audio.rate_hz)
    on_time: list[bool] = []
    audio.silence()  # A trial that was cut short may have left a beep waiting.

    def judged() -> bool:
        """Judge the next window if it has closed, and tell whether all have been judged."""
        if len(on_time) < len(verbal.windows_ms):
            open_ms, close_ms = verbal.windows_ms[len(on_time)]
            if decision := key.decide(onset_ms + open_ms, onset_ms + close_ms):
                on_time.append(decision.on_time)
                if not decision.on_time:
                    audio.play(error)
        return len(on_time) == len(verbal.windows_ms)

    def listen() -> None:
        judged()

    measures: Measures = {}
    with (
        recorded(stage, planned, number, measures),
        Frames(stage, recording=True, sounding=True) as frames,
    ):
        due_ms = frames.lead_in(stage.blank, verbal.baseline_ms, audio.lead_ms)
        beeps_ms = [audio.play(beep, due_ms + open_ms) for open_ms, _ in verbal.windows_ms]
        frames.hold(stage.blank, due_ms)
        onset_ms = frames.show(picture)
        mark_onset(stage, planned, onset_ms)
        frames.hold(picture, onset_ms + verbal.duration_ms, listen)
        offset_ms = frames.show(stage.blank)
        mark_offset(stage, offset_ms)
        end_ms = onset_ms + verbal.duration_ms + verbal.audio_tail_ms
        frames.hold(stage.blank, end_ms + _DECISION_WAIT_MS, judged)
        for prompt, beep_ms in enumerate(beeps_ms, 1):
            stage.tracker.message(f"BEEP {prompt}", beep_ms)
    clip = audio.cut(onset_ms, end_ms)
    audio.check()
    wav = f"trial-{number:03}.wav"
    clip.save(stage.log.folder / wav)
    return (
        measures
        | frames.account()
        | {
            "planned_onset_local_ms": due_ms,
            "onset_local_ms": onset_ms,
            "planned_offset_local_ms": onset_ms + verbal.duration_ms,
            "offset_local_ms": offset_ms,
            "beeps_local_ms": beeps_ms,
            "on_time": on_time + [False] * (len(beeps_ms) - len(on_time)),
            "wav": wav,
            "audio_start_local_ms": clip.start_ms,
            "audio_speed": clip.speed,
            "audio_overruns": clip.overruns,
            "clipped_share": clip.clipped_share,
        }
    )
