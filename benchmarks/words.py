"""Continuous speech: word starts, slips, naming strings, a real reader, and growth."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks import peer_whisper
from benchmarks.fit_words import marked_words
from benchmarks.harness import DATA, Row, time_call, time_command
from benchmarks.naming_strings import naming_strings, score
from eyespy.speech.audio import read_audio
from eyespy.speech.recognition.model_files import find_model
from eyespy.speech.recognition.script import Script
from eyespy.speech.timing.spectra import PER_MS, RATE_HZ
from eyespy.speech.words.comparing import compare, split_words
from eyespy.speech.words.files import find_words
from eyespy.study.settings.speech import Answers

_PROSE = Answers(words={})
_READER = DATA / "paradigms/oral_reading"
_SMALL_WORDS = ("the", "a", "and", "not", "so", "of", "very")


def run(work: Path, quick: bool) -> Iterator[Row]:
    sentences = dict(list(marked_words().query("held_out").groupby("path"))[: 3 if quick else None])
    yield from starts(work, sentences)
    yield from slips(work, sentences)
    yield from strings(work, quick)
    yield from reader()
    if not quick:
        yield from growth(work)


def _heard(wav: Path, words: Sequence[str], answers: Answers = _PROSE) -> pd.DataFrame:
    return find_words([wav], answers, {wav: " ".join(words)})


def starts(work: Path, sentences: dict[Path, pd.DataFrame]) -> Iterator[Row]:
    """Every word that has a time is scored, flagged or not."""
    texts = {wav: " ".join(marks["word"]) for wav, marks in sentences.items()}
    find_words([*texts][:1], _PROSE)  # loads the model
    tables: list[pd.DataFrame] = []
    cost = time_call(lambda: tables.append(find_words([*texts], _PROSE, texts)))
    marks = pd.concat(sentences.values())
    marks["expected_index"] = marks.groupby("file").cumcount() + 1
    found = tables[0].query("match in ('right', 'wrong')")
    both = marks.merge(found, on=["file", "expected_index"], suffixes=("_marked", ""))
    error_ms = (both["onset_ms"] - both["onset_ms_marked"]).abs()
    name = f"word starts, {len(both)} of {len(marks)} timed"
    yield Row(f"{name}: mean error", error_ms.mean(), "ms", goal="<= 22")
    yield Row("word starts: median error", error_ms.median(), "ms")
    yield Row("word starts: within 50 ms", 100 * (error_ms <= 50).mean(), "%", goal=">= 88")
    yield Row("word starts: flagged", 100 * both["onset_doubtful"].mean(), "%")
    yield Row(
        "word ends: mean error", (both["offset_ms"] - both["offset_ms_marked"]).abs().mean(), "ms"
    )
    unsure = (tables[0]["status"] == "doubtful").mean()
    yield Row("sentences read rightly: doubtful words", 100 * unsure, "%")
    false = tables[0].query("match != 'right' and status == 'accepted'")
    yield Row("sentences read rightly: slips accepted", len(false), "words")
    peer_ms, peer_s = _faster_whisper(work, sentences)
    yield Row("word starts: mean error", error_ms.mean(), "ms", "faster-whisper", peer_ms)
    yield Row("sentences: CPU time", cost.cpu_s, "s", "faster-whisper", peer_s, "ratio >= 2")


def _faster_whisper(work: Path, sentences: dict[Path, pd.DataFrame]) -> tuple[float, float]:
    """Return its mean error, without its lag and its misheard words, and its CPU time."""
    model = peer_whisper.load(peer_whisper.converted(work))
    errors_ms: list[float] = []

    def transcribe() -> None:
        for wav, marks in sentences.items():
            words = peer_whisper.timed_words(model, read_audio(wav, RATE_HZ).samples)
            errors_ms.extend(
                1000 * words[said].start - marks["onset_ms"].iloc[due]
                for said, due, match in compare([w.word for w in words], marks["word"].tolist())
                if match == "right"
            )

    cpu_s = time_call(transcribe).cpu_s
    return np.abs(errors_ms - np.median(errors_ms)).mean(), cpu_s


def slips(work: Path, sentences: dict[Path, pd.DataFrame]) -> Iterator[Row]:
    """One word of each text becomes the common word spelt most like it, or a small one is added.

    For a repeat, a word's sound is spliced in again after a gap of up to 100 ms.
    """
    script, rng = Script(find_model(_PROSE.model), "en"), np.random.default_rng(0)
    tokens = (script.text([token]) for token in range(12_000))
    common = [
        t[1:] for t in tokens if t[0] == " " and t[1:].isalpha() and t.islower() and len(t) > 3
    ]
    noticed: dict[str, list[bool]] = {"altered": [], "added": [], "repeated": []}
    for wav, marks in sentences.items():
        words, (altered, added, again) = marks["word"].tolist(), rng.integers(len(marks), size=3)
        alike = difflib.get_close_matches(words[altered], set(common) - {words[altered]}, 1, 0)
        for kind, at, text in (
            ("altered", altered, words[:altered] + alike + words[altered + 1 :]),
            ("added", added, [*words[:added], rng.choice(_SMALL_WORDS), *words[added:]]),
        ):
            own = _heard(wav, text).set_index("expected_index").loc[[at + 1], "match"]
            noticed[kind].append((own != "right").any())
        samples = read_audio(wav, RATE_HZ).samples
        first, last = (
            round(PER_MS * marks[edge].iloc[again]) for edge in ("onset_ms", "offset_ms")
        )
        spliced = np.r_[samples[:last], samples[: PER_MS * rng.integers(100)], samples[first:]]
        soundfile.write(work / "repeat.wav", spliced, RATE_HZ)
        own = (
            _heard(work / "repeat.wav", words).set_index("expected_index").loc[[again + 1], "match"]
        )
        noticed["repeated"].append((own == "repeated").any())
    for kind, flags in noticed.items():
        goal = "" if kind == "repeated" else ">= 90"
        yield Row(f"{kind} words: noticed of {len(flags)}", 100 * np.mean(flags), "%", goal=goal)


def strings(work: Path, quick: bool) -> Iterator[Row]:
    every = list(naming_strings(work, held_out=True, rounds=1 if quick else 2))
    total = pd.DataFrame(score(s, _heard(s.wav, s.expected, s.answers)) for s in every).sum()
    name = f"{len(every)} naming strings, {total['words']:.0f} words"
    yield Row(f"{name}: errors", 100 * total["word_errors"] / total["words"], "%", goal="<= 5")
    found = 100 * total["found"] / total["planted"]
    yield Row(f"strings: faults found of {total['planted']:.0f}", found, "%", goal=">= 90")
    yield Row("strings: false faults", total["false"] / len(every), "a string", goal="<= 2")
    yield Row("strings: false faults accepted", total["false_accepted"] / len(every), "a string")
    yield Row("strings: doubtful words", 100 * total["doubtful"] / total["words"], "%")
    yield Row("strings: mean start error", total["error_ms"] / total["timed"], "ms", goal="<= 25")


def _stories() -> dict[Path, str]:
    return {
        _READER / f"1950138-{n}.wav": " ".join(
            pd.read_csv(_READER / f"story0{n}.words.csv")["word"]
        )
        for n in (1, 2, 3)
    }


def reader() -> Iterator[Row]:
    stories, tables = _stories(), []
    cost = time_call(lambda: tables.append(find_words([*stories], _PROSE, stories)))
    placed = tables[0].query(
        "match in ('right', 'wrong') and status == 'accepted' and not onset_doubtful"
    )
    n_words = sum(len(split_words(text)) for text in stories.values())
    yield Row(
        f"reader: placed without review of {n_words}",
        100 * len(placed) / n_words,
        "%",
        goal=">= 90",
    )
    lasts_s = sum(soundfile.info(wav).duration for wav in stories)
    yield Row("reader: CPU time", cost.cpu_s, "s", "the recordings last", lasts_s)


def growth(work: Path) -> Iterator[Row]:
    """The whole command, start-up included, on the stories read over and over."""
    stories = [(read_audio(wav, RATE_HZ).samples, text) for wav, text in _stories().items()]
    for read in ([stories[0], stories[2]], stories * 8):
        samples, texts = np.concatenate([s for s, _ in read]), [text for _, text in read]
        soundfile.write(wav := work / "long.wav", samples, RATE_HZ)
        pd.DataFrame({"file": [wav.name], "expect": [" ".join(texts)]}).to_csv(work / "text.csv")
        out, name = work / f"{len(read)}.csv", f"{len(samples) / RATE_HZ / 60:.1f} minutes"
        cost = time_command(
            "speech", wav, "--out", out, "--listen", "words", "--expect", work / "text.csv"
        )
        yield Row(f"{name}: CPU time", cost.cpu_s, "s")
        yield Row(f"{name}: peak memory", cost.peak_mb, "MB")
        yield Row(f"{name}: right", 100 * (pd.read_csv(out)["match"] == "right").mean(), "%")
