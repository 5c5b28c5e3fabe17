"""Single words by real voices: onsets against people's marks, and what is accepted."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import voices
from benchmarks.harness import Row
from eyespy import transcribe
from eyespy.speech.recognition.wording import WordList
from eyespy.speech.words.comparing import plain
from eyespy.study.settings.speech import Answers

_OF_WORDS = ("wuw", "pictures", "objects", "colours")
_FRAGMENT = r"\+|-|^perator$|\(\(.*\w"
"""How the corpus's transcripts mark a slip or part of a word."""


def run(work: Path, quick: bool) -> Iterator[Row]:
    names = sorted(path.parent.name for path in voices.VOICES.glob("*/words.toml"))
    names = ["wuw"] if quick else [name for name in names if name != "wuw-errors"]
    found = {name: heard(_scored(name), voices.answers(name)) for name in names}
    yield from _onsets("wuw", found["wuw"])
    for name, table in found.items():
        yield from _acceptance(name, table, ">= 90" if name.startswith(_OF_WORDS) else "")
    if quick:
        return
    yield from _acceptance("all sets", pd.concat(found.values()), "")
    sentences, no_list = _scored("timit"), Answers(words={})
    yield from _onsets("timit, listed", heard(sentences, no_list.expecting(sentences["word"])))
    yield from _onsets("timit, no list", heard(sentences, no_list))
    yield from _slips()
    yield from _taken_off([name for name in names if name.startswith(_OF_WORDS)])


def heard(truth: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """Hear files as one session, as ``eyespy speech --listen answer`` does."""
    words = ["|".join(said) for said in answers.words.values()]
    with tempfile.TemporaryDirectory() as folder:
        for path in truth["path"]:
            shutil.copyfile(path, Path(folder, path.name))
        table = transcribe(folder, listen="answer", words=words, language=answers.language)
    table = table.merge(truth, on="file", suffixes=("", "_true"))
    listed, said = WordList(answers), table["said"].fillna("")
    answer = said.map(lambda text: listed.answer_of.get(listed.word(text), text))
    return table.assign(
        right=answer.map(plain) == table["word"].fillna("?").map(plain),
        accepted=table["status"] == "accepted",
    )


def _scored(name: str) -> pd.DataFrame:
    """Only two sets have speakers enough to hold half of them out."""
    truth = voices.truth(name)
    return truth[truth["held_out"]] if name in ("wuw", "timit") else truth


def _onsets(name: str, found: pd.DataFrame) -> Iterator[Row]:
    sure = found["onset_ms"].notna() & ~found["onset_doubtful"].astype(bool)
    error_ms = (found["onset_ms"] - found["onset_ms_true"])[sure].abs()
    yield Row(f"{name}: onsets unflagged, of {len(found)}", 100 * sure.mean(), "%", goal=">= 90")
    yield Row(f"{name}: their mean error", error_ms.mean(), "ms", goal="<= 15")
    yield Row(f"{name}: their median error", error_ms.median(), "ms")
    yield Row(f"{name}: off by over 100 ms", 100 * (error_ms > 100).mean(), "%", goal="<= 2")


def _acceptance(name: str, found: pd.DataFrame, goal: str) -> Iterator[Row]:
    listed, accepted = found[found["kind"] == "listed"], found[found["accepted"]]
    yield Row(f"{name}: accepted of {len(listed)}", 100 * listed["accepted"].mean(), "%", goal=goal)
    yield Row(f"{name}: wrong of {len(accepted)} accepted", (~accepted["right"]).sum(), "answers")


def _slips() -> Iterator[Row]:
    """Slips are heard among whole words, which could vouch for them."""
    slips = voices.truth("wuw-errors")
    slips = slips[slips["word"].str.contains(_FRAGMENT, na=False)]
    found = heard(pd.concat([slips, _scored("wuw")]), voices.answers("wuw"))
    found = found[found["kind"] != "listed"]
    for name, part in (("all", found), ("held out", found[found["held_out"]])):
        passed = 100 * (part["accepted"] & part["answer"].notna()).mean()
        yield Row(f"slips that pass as the word, {name} {len(part)}", passed, "%", goal="<= 10")


def _taken_off(names: list[str]) -> Iterator[Row]:
    """Take each third of a list off it in turn, and hear the words of that third."""
    for name in names:
        truth, answers, parts = _scored(name), voices.answers(name), []
        for first in range(3):
            off = list(answers.words)[first::3]
            left = {key: said for key, said in answers.words.items() if key not in off}
            found = heard(
                truth[truth["word"].isin(off)], answers.model_copy(update={"words": left})
            )
            written = found["said"].fillna("").map(WordList(answers).word)
            parts.append(
                found.assign(right=written.map(WordList(answers).answer_of) == found["word"])
            )
        found = pd.concat(parts)
        label = f"{name}, off the list"
        yield Row(
            f"{label}: written right of {len(found)}",
            100 * found["right"].mean(),
            "%",
            goal=">= 75",
        )
        taken = (found["accepted"] & found["answer"].notna()).sum()
        yield Row(f"{label}: accepted as a listed word", taken, "answers")
