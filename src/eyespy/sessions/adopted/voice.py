"""Each trial's audio file, and what to listen for in it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import soundfile

from eyespy.common.errors import InputError
from eyespy.recordings.dataviewer.audio import Take, played_sounds, takes
from eyespy.recordings.dataviewer.commands import spelt_path
from eyespy.recordings.trials import Trials, marks
from eyespy.sessions.adopted.files import Files, listed
from eyespy.sessions.adopted.variables import filled, values_of
from eyespy.study.settings.adopt import Adopt
from eyespy.study.settings.tasks import Listen

_SUFFIXES = (".wav", ".flac")
_USUAL_HZ = (8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000)
_RESAMPLED_TO_S = 0.003
_AUDIO_FILE = re.compile(r"(?:\d+\s+|[:=]\s*)?(.+\.(?:wav|flac))\b.*", re.IGNORECASE)


class Clip(NamedTuple):
    start_ms: float
    end_ms: float
    file: Path

    def overlap_ms(self, start_ms: float, end_ms: float) -> float:
        return min(self.end_ms, end_ms) - max(self.start_ms, start_ms)


def takes_in(
    trials: Trials, variables: pd.DataFrame, choices: Adopt, source: str, files: Files
) -> list[list[Take]]:
    """Return the takes that each trial started. One that a later take overwrote has no file."""
    every = takes(trials.messages)
    shares = trials.share([(take.position, take) for take in every])
    if choices.audio_start:
        found = marks(trials.messages, choices.audio_start, source).fillna({"rest": ""})
        marked = trials.share([(at, (at, time, rest)) for at, time, rest in found.itertuples()])
        others = _file_names(trials, variables, shares, choices, source)
        shares = [
            [Take(at, time_ms, _file_in(rest) or other) for at, time_ms, rest in share]
            for share, other in zip(marked, others, strict=True)
        ]
        every = [take for share in shares for take in share]
        if nameless := [n for n, share in enumerate(shares, 1) if any(not t.file for t in share)]:
            files.note(
                f"No audio file is named for trial {listed(nameless)}. Give the files' names as "
                "audio_file under [adopt] in study.toml, and adopt again."
            )
    last = {take.file: take for take in every}
    if lost := [t.file for share in shares for t in share if t.file and last[t.file] != t]:
        files.note(f"Recorded more than once, so only the last take is used: {listed(lost)}.")
    return [[t if last[t.file] == t else t._replace(file=None) for t in share] for share in shares]


def _file_in(text: str) -> str | None:
    hit = _AUDIO_FILE.fullmatch(text[:1000])
    return spelt_path(hit[1]) if hit else None


def _file_names(
    trials: Trials, variables: pd.DataFrame, started: list[list[Take]], choices: Adopt, source: str
) -> list[str | None]:
    """Return each trial's file by the user's pattern, its ARECSTART, or a variable."""
    if choices.audio_file:
        ours = {"trial": trials.table["trial"].astype("str"), "trial_id": trials.table["trial_id"]}
        known = variables.assign(**{name: ours[name] for name in ours if name not in variables})
        return [name and spelt_path(name) for name in filled(choices.audio_file, known, source)]
    if any(started):
        return [share[0].file if share else None for share in started]
    played = {Path(file).name for *_, file in played_sounds(trials.messages)}
    candidates = []
    for variable in variables:
        names = [name and spelt_path(name) for name in values_of(variables, variable, source)]
        given = [name for name in names if name]
        if given and all(
            n.lower().endswith(_SUFFIXES) and Path(n).name not in played for n in given
        ):
            candidates.append(names)
    return candidates[0] if len(candidates) == 1 else [None] * len(variables)


def audio_table(
    started: list[list[Take]], spans_ms: Sequence[tuple[float, float]], files: Files
) -> pd.DataFrame:
    """Give each trial its own take or, if it started none, one that runs through most of it."""
    chosen, unused = {}, []
    for trial, (share, span_ms) in enumerate(zip(started, spans_ms, strict=True), 1):
        if clips := [clip for take in share if (clip := _clip(take, files))]:
            chosen[trial] = max(clips, key=lambda clip: clip.overlap_ms(*span_ms))
            unused += [clip.file.name for clip in clips if clip != chosen[trial]]
    every = sorted(chosen.values())
    for trial, (share, (start_ms, end_ms)) in enumerate(zip(started, spans_ms, strict=True), 1):
        at = bisect_right(every, (start_ms + end_ms) / 2, key=lambda clip: clip.start_ms) - 1
        if (
            not share
            and at >= 0
            and every[at].overlap_ms(start_ms, end_ms) > (end_ms - start_ms) / 2
        ):
            chosen[trial] = every[at]
    rows = [(trial, *chosen[trial]) for trial in sorted(chosen)]
    if unused:
        files.note(f"Not used, because another file covers more of the trial: {listed(unused)}.")
    return pd.DataFrame(rows, columns=["trial", *Clip._fields]).assign(speed=1.0)


def _clip(take: Take, files: Files) -> Clip | None:
    path = files.find(take.file, "audio file") if take.file else None
    if path is None or (length := files.read(path, _length)) is None:
        return None
    n_samples, rate_hz = length
    recorded_hz: int | None = rate_hz
    if take.n_samples and abs(n_samples - take.n_samples) > rate_hz / 10:
        # The messages count samples at the rate of recording, which may not be the file's.
        off_s = {hz: abs(take.n_samples / hz - n_samples / rate_hz) for hz in _USUAL_HZ}
        recorded_hz = next((hz for hz in off_s if off_s[hz] < _RESAMPLED_TO_S), None)
    if recorded_hz is None:
        files.note(
            f"{take.file} is left out: it has {n_samples:,} samples, but {take.n_samples:,} were "
            "recorded, so it was cut or is another session's."
        )
        return None
    start_ms = take.time_ms - 1000 * take.sample / recorded_hz
    return Clip(start_ms, start_ms + 1000 * n_samples / rate_hz, path)


def _length(path: Path) -> tuple[int, int]:
    try:
        info = soundfile.info(path)
    except (soundfile.LibsndfileError, OSError):
        raise InputError(f"{path}: it is not a readable WAV file. Copy it again.") from None
    return info.frames, info.samplerate


def prompts_table(
    listens: Sequence[Listen],
    choices: Adopt,
    variables: pd.DataFrame,
    ends_ms: pd.Series,
    source: str,
) -> pd.DataFrame:
    """Return every trial's prompts. With no ``listens``, one spans the trial."""
    nothing: list[str | None] = [None] * len(variables)
    usual = values_of(variables, choices.expect, source) if choices.expect else nothing
    prompts = []
    for prompt, listen in enumerate(listens or [Listen()], 1):
        if unfilled := listen.patterns().keys() - {"expect"}:
            raise InputError(
                f"study.toml: for adopted recordings only expect can name a variable. Give "
                f"{min(unfilled)} under [[listen]] as one value for all trials."
            )
        opens_ms, closes_ms = listen.window_ms or (0, ends_ms.to_numpy())
        columns = {
            "trial": range(1, len(variables) + 1),
            "prompt": prompt,
            "opens_ms": opens_ms,
            "closes_ms": closes_ms,
            "expect": filled(listen.expect, variables, source) if listen.expect else usual,
            "every_word": listen.every_word or choices.read_aloud,
        }
        prompts.append(pd.DataFrame(columns).astype({"expect": "str"}))
    return pd.concat(prompts).sort_values(["trial", "prompt"], ignore_index=True)
