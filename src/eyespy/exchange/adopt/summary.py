"""What an adoption found and missed, in words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from eyespy.common.files import folded
from eyespy.common.wording import how_many, some_of
from eyespy.recordings.model import Recording
from eyespy.sessions.shape import Session
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.settings.adopt import Adopt

_COUNTS = ("trials", "variables", "with_picture", "with_areas", "with_audio")
_MOST_NAMED = 12
# Experiment Builder stamps a screen's message and its draw list within a millisecond or two.
_BESIDE_MS = 3
_LINGERS_MS = 200


@dataclass
class Adopted:
    """What one run of ``adopt`` did. Printing it gives the command's own summary."""

    study: Path
    n_unchanged: int = 0
    """Recordings that the study already had."""
    n_withdrawn: int = 0
    """Recordings that were passed over because their participant withdrew."""
    notes: list[str] = field(default_factory=list)
    """What was passed over, or kept in place of something else."""
    session_notes: dict[str, list[SessionKey]] = field(default_factory=dict)
    """Missing files, damage and the like, each with the sessions of which it is true."""
    hints: list[str] = field(default_factory=list)
    """Options that the recordings suggest."""
    failed: dict[Path, str] = field(default_factory=dict)
    """The recordings that were not adopted, each with the cause and the remedy."""
    _rows: list[tuple[object, ...]] = field(default_factory=list, repr=False)

    @property
    def sessions(self) -> pd.DataFrame:
        """One row for each session that is new or was read anew. ``with_`` columns count trials."""
        return pd.DataFrame(self._rows, columns=["participant", "session", "new", *_COUNTS])

    def add(self, session: Session, *, new: bool) -> None:
        key = session.key
        parts = (
            session.trials.dropna(subset="image"),
            session.areas,
            session.audio.dropna(subset="file"),
        )
        counts = len(session.trials), len(session.variables.columns) - 1
        self._rows.append(
            (
                key.participant,
                key.session,
                new,
                *counts,
                *(part["trial"].nunique() for part in parts),
            )
        )
        self.tell(key, *session.notes)

    def tell(self, key: SessionKey, *notes: str) -> None:
        for note in dict.fromkeys(notes):
            self.session_notes.setdefault(note, []).append(key)

    def __str__(self) -> str:
        table, lines = self.sessions, []
        if len(table):
            shown = table.drop(columns="new").rename(columns=lambda name: name.replace("_", " "))
            lines += [shown.to_string(index=False), ""]
        of_sessions = [f"{_named(keys)}: {note}" for note, keys in self.session_notes.items()]
        for paragraph in ([*of_sessions, *self.notes], self.hints):
            lines += [*paragraph, ""] if paragraph else []
        n_new = int(table["new"].sum())
        said = [f"Adopted {how_many(n_new, 'new recording')}."]
        if n_old := self.n_unchanged + len(table) - n_new:
            said.append(f"The study already had {n_old:,}.")
        if n_again := len(table) - n_new:
            said.append(f"Read {n_again:,} of those again.")
        if self.n_withdrawn:
            said.append(f"Passed over {how_many(self.n_withdrawn, 'withdrawn recording')}.")
        return "\n".join([*lines, " ".join(said), f'Next: eyespy analyze "{self.study}"'])


def _named(keys: Sequence[SessionKey]) -> str:
    names = [
        key.participant + ("" if key.session == FIRST_SESSION else f" session {key.session}")
        for key in keys
    ]
    return some_of(names, _MOST_NAMED)


def hints(
    session: Session, recording: Recording, choices: Adopt, pictures: Collection[Path]
) -> list[str]:
    """Offer the options that this session suggests. ``pictures`` are those in the source."""
    found = [] if choices.onset else [_onset_hint(session, recording)]
    found += [] if choices.end else _end_hint(session)
    if session.audio.empty and not choices.audio_start and _names_wavs(session, recording):
        found.append(
            "A variable names WAV files, but nothing says when they began. If they hold the "
            "voice, name the message that marks their start with --audio-start."
        )
    if choices.images and not choices.stimulus:
        columns = session.variables.drop(columns="trial").items()
        stimuli = session.trials["stimulus"].tolist()
        if same := next((name for name, values in columns if values.tolist() == stimuli), None):
            found.append(f"The variable {same} names the pictures, so it is the stimulus.")
    if session.trials["image"].isna().all() and not choices.images:
        folders = {
            folded(name): path.parent for path in pictures for name in (path.name, path.stem)
        }
        for name, values in session.variables.drop(columns="trial").items():
            named = {folded(value) for value in values.dropna()}
            if len(named) > 1 and named <= folders.keys():
                found.append(
                    f"The variable {name} names pictures. If they are the screens, add: "
                    f'--stimulus {name} --images "{folders[min(named)]}"'
                )
                break
    return found


def _names_wavs(session: Session, recording: Recording) -> bool:
    """Experiment Builder times its own audio, so there the files are missing or were played."""
    if recording.messages["text"].str.match(r"!V +A(?:REC|PLAY)START").any():
        return False
    columns = session.variables.drop(columns="trial").items()
    return any(values.str.lower().str.endswith(".wav").any() for _, values in columns)


def _onset_hint(session: Session, recording: Recording) -> str:
    is_drawn = recording.messages["text"].str.match(r"!V +(?:DRAW_LIST|IMGLOAD)").any()
    events = session.events[session.events["kind"] == "message"]
    beside = events[events["time_ms"].abs() <= _BESIDE_MS].sort_values("time_ms", key=abs)
    if is_drawn and len(beside):
        nearest = beside.drop_duplicates("trial")["name"]
        likely = Counter(map(_beginning, nearest)).most_common(1)[0][0]
        return (
            "Times count from each trial's first screen, which comes with the message "
            f'"{likely}". If the stimulus came at another message, name that with --onset.'
        )
    usual = _usual_messages(session)["time_ms"]
    start = "each trial's first screen" if is_drawn else "the start of recording"
    listed = ", ".join(f'"{name}"' for name in usual.sort_values().index[:_MOST_NAMED])
    offer = f" To count from a message, give --onset one of: {listed}." if listed else ""
    return f"Times count from {start}.{offer}"


def _end_hint(session: Session) -> list[str]:
    """Gaze on an empty screen, or on the feedback, would count as gaze on the stimulus."""
    usual = _usual_messages(session).sort_values("time_ms")
    late = usual[(usual["time_ms"] > _LINGERS_MS) & (usual["left_ms"] > _LINGERS_MS)]
    return [
        f'Trials run on for about {left_ms:,.0f} ms after the message "{name}". If the stimulus '
        f'was gone by then, add: --end "{name}"'
        for name, left_ms in late["left_ms"].items()
        if re.search("blank|feedback", str(name), re.IGNORECASE)
    ][:1]


def _usual_messages(session: Session) -> pd.DataFrame:
    """Return the messages that most trials have, with their median time and the time then left."""
    events = session.events[session.events["kind"] == "message"]
    ends_ms = events["trial"].map(session.trials.set_index("trial")["end_ms"])
    events = events.assign(name=events["name"].map(_beginning), left_ms=ends_ms - events["time_ms"])
    names = events.groupby("name")
    return names[["time_ms", "left_ms"]].median()[
        names["trial"].nunique() > len(session.trials) / 2
    ]


def _beginning(text: str) -> str:
    """Return a message's first words, up to one that holds a number and so may vary."""
    first, *others = text.split()[:3] or [""]
    return " ".join([first, *re.split(r"\S*\d", " ".join(others))[0].split()])
