"""``import-textgrids``: edited TextGrids become a person's decisions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import soundfile

from eyespy.common.errors import InputError
from eyespy.common.files import digest, folded
from eyespy.exchange.spoken_trials import SpokenTrial, spoken_trials
from eyespy.exchange.textgrids.reading import Grid, marked_word, read_grid
from eyespy.exchange.textgrids.tiers import CHECK, WORDS, recording_print, tier_print, tiers_of
from eyespy.pipeline.steps import study_tables
from eyespy.speech.listening import Window
from eyespy.speech.words.comparing import plain, split_words
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, read_decisions, save_decision
from eyespy.study.word_decisions import (
    MarkedWord,
    WordDecision,
    read_word_decisions,
    save_word_decision,
)

_SAME_LENGTH_S = 0.05
_Made = Decision | WordDecision


@dataclass(frozen=True)
class Imported:
    n_files: int
    n_changed: int
    """The files that gave a decision, or took one back."""


def import_textgrids(
    study: Path | str, paths: Iterable[Path | str] | Path | str, *, undo: bool = False
) -> Imported:
    """Store what people marked in TextGrids, or in folders of them, for the next analysis.

    A file is named as the export names it. A tier that is as it was exported decides nothing.
    If any file has a fault, nothing is stored. ``undo`` takes back what these files decided.
    """
    opened = Study.open(study)
    files = _textgrids([paths] if isinstance(paths, Path | str) else paths)
    by_name: dict[str, list[SpokenTrial]] = defaultdict(list)
    for trial in spoken_trials(study_tables(opened), "Reading the study"):
        for name in {folded(Path(trial.stem).name), folded(trial.wav.stem)}:
            by_name[name].append(trial)
    made: list[tuple[Path, SpokenTrial, _Made]] = []
    faults = []
    for file in files:
        try:
            for trial in _trials_of(file, by_name.get(folded(file.stem), [])):
                found = _undoing(opened, file, trial) if undo else _decisions(opened, file, trial)
                made += [(file, trial, decision) for decision in found]
        except InputError as fault:
            faults.append(str(fault))
    by_prompt: dict[object, Path] = {}
    for file, trial, decision in made:
        other = by_prompt.setdefault((trial.key, trial.number, decision.prompt), file)
        if other != file and not undo:
            faults.append(f"{file}: {other} is about the same trial. Import only one of them.")
    if faults:
        raise InputError("\n  ".join(["Nothing was imported.", *dict.fromkeys(faults)]))
    for _, trial, decision in made:
        if isinstance(decision, WordDecision):
            save_word_decision(opened, trial.key.participant, decision)
        else:
            save_decision(opened, trial.key.participant, decision)
    return Imported(len(files), len({file for file, _, _ in made}))


def _textgrids(paths: Iterable[Path | str]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        candidates = path.rglob("*") if path.is_dir() else path.parent.glob(path.name)
        found = [
            file
            for file in ([path] if path.is_file() else sorted(candidates))
            if file.suffix.lower() == ".textgrid" and not file.name.startswith(".")
        ]
        if not found:
            raise InputError(f"{path}: there is no TextGrid there. Check the path.")
        files |= {file.resolve(): file for file in found}
    if not files:
        raise InputError("No TextGrids were named. Give their files, or their folders.")
    return list(files.values())


def _trials_of(file: Path, namesakes: Sequence[SpokenTrial]) -> list[SpokenTrial]:
    """Tell recordings of one name apart by the folders that the file lies in."""
    home = folded(file.resolve().parent.as_posix())
    housed = [
        trial
        for trial in namesakes
        if home.endswith(
            (folded(f"/{Path(trial.stem).parent.as_posix()}"), folded(f"/{trial.key.path}"))
        )
    ]
    trials = housed or list(namesakes)
    if not trials:
        raise InputError(f"{file}: no analysed recording has this name. Name it as its WAV is.")
    if len({trial.wav for trial in trials}) > 1:
        raise InputError(
            f"{file}: several sessions have a recording of this name. Put it into a folder as the "
            f"export does, such as {trials[0].stem}.TextGrid."
        )
    return trials


def _decisions(study: Study, file: Path, trial: SpokenTrial) -> Iterator[_Made]:
    grid = read_grid(file)
    unedited = _known_prints(grid, trial)
    about = {"task": trial.key.task, "session": trial.key.session, "trial": trial.number}
    for window, row in zip(trial.listening.windows, trial.rows, strict=True):
        name = f"answer_{window.prompt}"
        if window.prompt in trial.words or name not in grid.tiers:
            name = WORDS
        if name not in grid.tiers:
            raise InputError(f"{file}: it has no interval tier '{WORDS}'. Give the tier that name.")
        if tier_print(name, grid.tiers[name]) in unedited:
            continue
        words = [marked_word(interval) for interval in grid.tiers[name]]
        if name == WORDS:
            words = _within(words, trial, window)
        elif len(words) > 1:
            raise InputError(f"{file}: {name} has {len(words)} labelled intervals. Keep one.")
        own = about | {
            "prompt": window.prompt,
            "wav_digest": digest(trial.wav),
            "source": file.name,
        }
        if window.prompt in trial.words:
            if crowded := next((w for w in words if _is_several(study, w.said)), None):
                raise InputError(
                    f"{file}: '{crowded.said}' at {crowded.onset_ms / 1000:.2f} s is several "
                    "words. Give each its own interval."
                )
            yield WordDecision.model_validate(own | {"words": words})
        elif not (words and words[0].doubtful):
            machine = row["answer"] if isinstance(row["answer"], str) else None
            yield Decision.model_validate(own | _answer(study, words) | {"machine_answer": machine})


def _known_prints(grid: Grid, trial: SpokenTrial) -> set[str]:
    """Return the prints of the tiers as exported and as they stand, if the sound is the same."""
    try:
        with soundfile.SoundFile(trial.wav) as sound:
            end_s, now = sound.frames / sound.samplerate, tiers_of(trial, sound)
    except soundfile.LibsndfileError:
        raise InputError(
            f"{trial.wav} is missing or unreadable. Restore it from a backup."
        ) from None
    exported = [mark for *_, label in grid.tiers.get(CHECK, []) for mark in label.split()]
    if abs(grid.end_s - end_s) > _SAME_LENGTH_S or (
        exported and recording_print(trial) not in exported
    ):
        raise InputError(
            f"{grid.path}: it was made for another recording ({grid.end_s:.2f} s) than "
            f"{trial.wav} ({end_s:.2f} s). Check its name and folder, or export again."
        )
    return {*exported, *now[CHECK][0][2].split()}


def _within(words: Sequence[MarkedWord], trial: SpokenTrial, window: Window) -> list[MarkedWord]:
    from_ms, until_ms = trial.listening.reach_ms(window)
    return [word for word in words if from_ms <= (word.onset_ms + word.offset_ms) / 2 < until_ms]


def _answer_of(study: Study, said: str) -> str | None:
    listed = study.settings.answers.words.items()
    return next((key for key, words in listed if plain(said) in map(plain, (key, *words))), None)


def _is_several(study: Study, said: str) -> bool:
    return len(split_words(said)) > 1 and not _answer_of(study, said)


def _answer(study: Study, words: Sequence[MarkedWord]) -> dict[str, object]:
    """The answer is the first word. With none, nothing was said."""
    if not words:
        return {}
    answer = _answer_of(study, words[0].said)
    edges = {"onset_ms": words[0].onset_ms, "offset_ms": words[0].offset_ms}
    return {"answer": answer or words[0].said, "unlisted": answer is None, **edges}


def _undoing(study: Study, file: Path, trial: SpokenTrial) -> Iterator[_Made]:
    standing: list[_Made] = [*read_word_decisions(study, trial.key)]
    standing += read_decisions(study, trial.key).values()
    for decision in standing:
        if (decision.trial, decision.source) == (trial.number, file.name):
            yield decision.model_copy(update={"undone": True})
