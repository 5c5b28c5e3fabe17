"""stimuli.csv: which stimuli a study has, and where each is used."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import get_args

import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import composed
from eyespy.common.schemas import TEXT, Column, Schema
from eyespy.common.table_files import plain_name, read_table
from eyespy.study.folder import Study
from eyespy.study.presets import have_answers
from eyespy.study.settings.tasks import Task

TABLE = "stimuli.csv"
LIMIT_ROWS = 20_000
BLOCKS = ("test", "practice", "tutorial")
COLUMNS: Schema = {
    "stimulus": Column("text", aliases=("name",)),
    "label": Column("text", aliases=("answer", "correct_answer")),
    "type": TEXT,
    "block": TEXT,
    "tasks": Column("text", aliases=("task",)),
    "sample_answers": TEXT,
    "image": Column("text", aliases=("file", "filename", "path")),
    "show_as": TEXT,
    "pin": TEXT,
    "source": TEXT,
    "nist_path": TEXT,
}
MNIST_NAME = re.compile(r"(test|train)-0*([0-9]{1,9})", re.IGNORECASE)


@dataclass(frozen=True)
class Stimulus:
    """One row of stimuli.csv."""

    name: str
    label: str | None
    type: str | None
    block: str
    tasks: tuple[str, ...]
    sample_answers: tuple[str, ...]
    """What the recorded voice of a tutorial says."""
    image: str | None
    """The user's own file. Without one, the name is that of an MNIST digit."""
    show_as: str | None
    pin: str | None
    """The NIST image that the user chose for this digit."""
    line: int
    variables: Mapping[str, str]
    """The user's own columns. They reach the EDF and the results."""


def read_stimuli(study: Study) -> tuple[pd.DataFrame, tuple[Stimulus, ...]]:
    """Return the table with every column that the user gave it, and its checked rows."""
    path = study.stimuli / TABLE
    table = read_table(path, COLUMNS)
    if not 0 < len(table) <= LIMIT_ROWS:
        raise InputError(f"{path}: it lists {len(table):,} stimuli. List 1 to {LIMIT_ROWS:,}.")
    words = study.settings.answers.words
    answers = {word.casefold(): answer for answer, said in words.items() for word in said}
    answers |= {answer.casefold(): answer for answer in words}
    own = [str(name) for name in table.columns if name not in COLUMNS]
    by_name: dict[str, Stimulus] = {}
    for line, row in zip(table.index, table.to_dict("records"), strict=True):
        cells = {str(name): cell for name, cell in row.items() if isinstance(cell, str)}
        try:
            stimulus = _stimulus(cells, int(line), study.settings.short_tasks, answers, own)
        except ValueError as fault:
            raise InputError(f"{path}, line {line}: {fault}") from None
        # Windows and macOS would give names that differ only in case the same file.
        if (first := by_name.setdefault(stimulus.name.casefold(), stimulus)) is not stimulus:
            raise InputError(
                f"{path}, line {line}: {stimulus.name} is also on line {first.line}. Remove one "
                "row, or give it another name in the stimulus column."
            )
    return table, tuple(by_name.values())


def variable_name(column: str) -> str:
    """These tasks get their condition from [[conditions]], so a column cannot fill it."""
    return f"var_{column}" if plain_name(column) == "condition" else column


def own_image_path(study: Study, image: str) -> Path:
    """Return the file that an image cell names, counted from stimuli/ or else from the study."""
    return find_image(image, (study.stimuli, study.root))


def find_image(image: str, folders: Sequence[Path]) -> Path:
    """Return the file in the first folder that has it, or else where it was first looked for."""
    # macOS may store an accent apart from its letter, and keeps it so in a copy for other systems.
    spellings = composed(image), unicodedata.normalize("NFD", image)
    places = [folder / name for folder in folders for name in spellings]
    return next((place for place in places if place.is_file()), places[0])


def _stimulus(
    cells: Mapping[str, str],
    line: int,
    study_tasks: Sequence[str],
    answers: Mapping[str, str],
    own_columns: Sequence[str],
) -> Stimulus:
    image = cells.get("image", "").replace("\\", "/") or None
    name = cells.get("stimulus") or PurePosixPath(image or "").stem
    if not image:
        if not (digit := MNIST_NAME.fullmatch(name)):
            raise ValueError(
                f"{name!r} has no file in the image column, and is not the name of an MNIST "
                "digit, such as test-4370 or train-12. Give one or the other."
            )
        name = f"{digit[1].lower()}-{digit[2]}"
    elif "pin" in cells:
        raise ValueError("only an MNIST digit can have a pin. Empty the pin or the image cell.")
    block = _choice(cells.get("block", "test"), BLOCKS, "block")
    named = [_choice(word, get_args(Task), "task") for word in _split(cells.get("tasks", ""))]
    tasks = tuple(task for task in study_tasks if not named or task in named)
    label = cells.get("label")
    said = _split(cells.get("sample_answers", "")) if block == "tutorial" else []
    if have_answers(tasks):
        if label is None:
            raise ValueError(f"{name} has no label. Put its right answer in the label column.")
        label, *said = (_answer(word, answers) for word in (label, *(said or [label, label])))
    show_as = cells.get("show_as")
    return Stimulus(
        name=name,
        label=label,
        type=cells.get("type", "").lower() or None,
        block=block,
        tasks=tasks,
        sample_answers=tuple(said) if block == "tutorial" else (),
        image=image,
        show_as=show_as and _choice(show_as, ("ink", "picture"), "value of show_as"),
        pin=cells.get("pin", "").replace("\\", "/") or None,
        line=line,
        variables={variable_name(name): cells.get(name, "") for name in own_columns},
    )


def _split(cell: str) -> list[str]:
    return re.findall(r"[^\s,;|+/]+", cell)


def _choice(word: str, choices: Sequence[str], what: str) -> str:
    if word.lower() not in choices:
        raise ValueError(f"{word!r} is not a {what}. {spelling_hint(word, choices)}")
    return word.lower()


def _answer(word: str, answers: Mapping[str, str]) -> str:
    # A column of numerals with a gap in it comes back from many programs as 7.0.
    for spelling in (word.casefold(), re.sub(r"(?<=\d)[.,]0+$", "", word)):
        if spelling in answers:
            return answers[spelling]
    raise ValueError(
        f"{word!r} is not among the answers of study.toml, so nobody could give it. Add it under "
        f"[answers.words], or correct it. {spelling_hint(word, answers.values())}"
    )
