"""The verbal task's tutorials: drift correction, then sample trials with a recorded voice."""

from collections.abc import Sequence
from contextlib import suppress

from eyespy.common.errors import InputError
from eyespy.common.files import file_stem
from eyespy.devices.audio.sounds import Playable
from eyespy.speech.audio import read_audio
from eyespy.speech.clips import load_clip, shipped_clips
from eyespy.study.folder import Study
from eyespy.study.records import Planned
from eyespy.study.timeline import Played
from eyespy.tasks.frames import CutShort, Frames
from eyespy.tasks.playback import Playback
from eyespy.tasks.stage import Stage

# The voice answers this far into each window.
_ANSWER_SHARE = 0.45


def recorded_voice(study: Study, order: Sequence[Planned], rate_hz: int) -> dict[str, Playable]:
    """Return each answer that the sample trials give: the lab's own recording, or else ours."""
    voice = {}
    answers = {answer for planned in order for answer in planned.sample_answers}
    for answer in sorted(answers) if study.settings.verbal.sample_plays else ():
        own = study.stimuli / "voice" / f"{file_stem(answer)}.wav"
        words = study.settings.answers.words.get(answer, ())
        if own.is_file():
            voice[answer] = Playable(read_audio(own, rate_hz).samples, rate_hz)
        elif word := next((word for word in words if word.lower() in shipped_clips()), None):
            voice[answer] = Playable(load_clip(word, rate_hz), rate_hz)
        else:
            raise InputError(
                f"{own}: a sample trial says {answer!r}, and eyespy has no recording of that. "
                "Record it in this file, or set sample_plays = 0 under [verbal] in study.toml."
            )
    return voice


def run_tutorials(stage: Stage) -> None:
    """Step through the tutorials, until they are over or the experimenter skips the rest."""
    texts, order = stage.texts, stage.log.start.order
    voice = recorded_voice(stage.study, order, stage.audio.rate_hz)
    stage.skip_pressed = False
    stage.slide(texts.drift_tutorial)
    stage.at_tracker(stage.tracker.drift_correct)
    for planned in order:
        if not planned.is_sample:
            continue
        for play in range(stage.settings.verbal.sample_plays):
            if stage.skip_pressed:
                return
            said = planned.sample_answers[: len(stage.settings.verbal.windows_ms)]
            first = texts.sample_of_change if len(set(said)) > 1 else texts.sample
            stage.slide(texts.sample_again if play else first)
            stage.at_tracker(stage.tracker.drift_correct)
            with suppress(CutShort):
                _play_sample(stage, planned, [voice[answer] for answer in said])
            stage.audio.silence()


def _play_sample(stage: Stage, planned: Planned, said: Sequence[Playable]) -> None:
    timeline = planned.timeline.model_copy(update={"gaze_window_px": None})
    playback = Playback(stage, timeline)
    for prompt, window in enumerate(timeline.listen):
        answer_ms = window.opens_ms + _ANSWER_SHARE * (window.closes_ms - window.opens_ms)
        playback.sounds.append((Played(from_ms=answer_ms), said[min(prompt, len(said) - 1)]))
    with Frames(stage, recording=False, sounding=True) as frames:
        playback.lead_in(frames)
        playback.run(frames)
        frames.hold(stage.blank, playback.offset_ms + timeline.audio_tail_ms)
