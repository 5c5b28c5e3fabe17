"""Whether a session's sound files are the ones that it recorded. Others are left out."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eyespy.common.errors import InputError
from eyespy.common.sound_prints import SoundPrint
from eyespy.common.wording import some_of
from eyespy.sessions.shape import Session
from eyespy.speech.audio import LIMIT_S, Sound, read_audio
from eyespy.speech.listening import LATE_MS
from eyespy.speech.timing.spectra import EARLY_MS, RATE_HZ
from eyespy.speech.timing.tones import sight_tones
from eyespy.study.identity import recorded_prints
from eyespy.study.session import JOURNAL

_LENGTH_MS = 5  # a WAV is cut to the sample
_PITCH_SHARE = 0.01
_ERROR_TONE_WITHIN_MS = 1000
_MOST_NAMED = 3
_OTHER = "not the sound that was recorded"
_SHARED = "the same file as another trial's, so one of them is a copy"


def without_foreign_sounds(
    root: Path,
    folder: Path,
    session: Session,
    digests: Mapping[str, str],
    copies: Collection[str] = (),
) -> Session:
    """Drop the audio and prompts of trials whose file does not match the record, and note why.

    ``digests`` are those of the files now, and ``copies`` comes from `copied_sounds`; both go by
    file name. A missing, unreadable or broken-off file stays, since listening tells of that.
    """
    if session.audio.empty:
        return session
    prints = recorded_prints(folder)
    overruns = session.trials.set_index("trial").get("audio_overruns", {})
    beeps: dict[int, list[Any]] = defaultdict(list)
    for prompt in session.prompts.dropna(subset="tone_hz").to_dict("records"):
        beeps[prompt["trial"]].append(prompt)
    faults: dict[str, str] = {}
    is_blank: dict[str, bool] = {}
    take: Any
    for take in session.audio.drop_duplicates("file").itertuples():
        path = root / take.file
        recorded = prints.get(path.name)
        if not path.is_file() or (recorded and recorded.digest == digests.get(path.name)):
            continue
        try:
            sound = read_audio(path, RATE_HZ, (0, LIMIT_S * 1000))
        except InputError:
            continue
        if sound.cut_off:
            continue
        if recorded:
            fault = "" if SoundPrint.of(path).is_like(recorded) else _OTHER
        elif abs(sound.duration_ms * take.speed - (take.end_ms - take.start_ms)) > _LENGTH_MS:
            fault = "not as long as recorded"
        elif path.name in copies and not SoundPrint.of(path).is_featureless:
            fault = _SHARED
        else:
            fault = _tone_fault(sound, take.start_ms, beeps[take.trial])
            if not overruns.get(take.trial):  # what an overrun lost is silence too
                is_blank[take.file] = _is_mostly_blank(sound)
        if fault:
            faults[take.file] = fault
    # A microphone with a noise gate blanks all its recordings, and a dead one has its own warning.
    if sum(is_blank.values()) < len(is_blank) / 2:
        faults |= {file: "mostly erased" for file in is_blank if is_blank[file]}
    foreign = session.audio["file"].isin(faults)
    trials = session.audio.loc[foreign, "trial"]
    return replace(
        session,
        audio=session.audio[~foreign].reset_index(drop=True),
        prompts=session.prompts[~session.prompts["trial"].isin(trials)].reset_index(drop=True),
        notes=(*session.notes, *_notes(faults)),
    )


def _is_mostly_blank(sound: Sound) -> bool:
    """A room is never so quiet that one sample equals the next for long."""
    return not sound.silent and bool(np.mean(np.abs(np.diff(sound.samples)) < 1e-7) > 0.5)


def _tone_fault(sound: Sound, start_ms: float, rows: list[dict[str, float]]) -> str:
    """Without a print, the tones that reached the microphone must at least fit the journal."""
    seen = [each for each in sight_tones(sound.samples) if each.isolated]

    def times_ms(hz: float) -> list[float]:
        tones = (each.tone for each in seen)
        return [start_ms + t.start_ms for t in tones if abs(t.hz - hz) < _PITCH_SHARE * hz]

    late_ms = [at_ms - row["opens_ms"] for row in rows for at_ms in times_ms(row["tone_hz"])]
    if late_ms and not any(-EARLY_MS <= ms <= LATE_MS for ms in late_ms):
        return "the beeps are not where they were played"
    for row in rows:
        after_ms = [at_ms - row["closes_ms"] for at_ms in times_ms(row["unplayed_hz"])]
        if any(0 <= ms <= _ERROR_TONE_WITHIN_MS for ms in after_ms):
            return "with an error tone that this trial did not play"
    return ""


def _notes(faults: Mapping[str, str]) -> list[str]:
    by_fault = defaultdict(list)
    for file, fault in faults.items():
        by_fault[fault].append(Path(file).name)
    return [
        f"speech is left out in {some_of(names, _MOST_NAMED)}: {fault}. Restore the originals "
        "from a backup."
        for fault, names in by_fault.items()
    ]


def copied_sounds(
    wavs: Mapping[Path, list[tuple[str, str]]], seeds: Mapping[Path, int]
) -> dict[Path, set[str]]:
    """Return, for each session, its WAVs that another trial has too and that may be the copies.

    ``wavs`` has the names and digests in each session's folder. Only a session whose files still
    have the times at which it wrote them shows that it is the owner.
    """
    holders = defaultdict(list)
    for folder, found in wavs.items():
        for name, digest in found:
            holders[digest].append((folder, name))
    copies: dict[Path, set[str]] = defaultdict(set)
    untouched: dict[Path, bool] = {}
    for places in holders.values():
        if len({(seeds[folder], name) for folder, name in places}) == 1:
            continue
        for folder in {folder for folder, _ in places} - untouched.keys():
            order = ["study.toml", *sorted(name for name, _ in wavs[folder]), JOURNAL]
            paths = filter(Path.exists, (folder / name for name in order))
            times_ns = [path.stat().st_mtime_ns for path in paths]
            untouched[folder] = times_ns == sorted(times_ns)
        owners = [place for place in places if untouched[place[0]]]
        for folder, name in places:
            if owners != [(folder, name)]:
                copies[folder].add(name)
    return copies
