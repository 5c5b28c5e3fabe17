"""The whole path from WAVs to answers, with whisper-base."""

import numpy as np
import pandas as pd
import pytest
import torch
from pydantic import ValidationError

from benchmarks import speech_material
from eyespy.common.errors import InputError
from eyespy.speech.answers import COLUMNS, MODEL_PROBLEM, find_answers
from eyespy.speech.recognition import recogniser, transcriber
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.tasks import Verbal
from tests.speech.trials import NUMERALS, hiss, said, save, tone, trial, vowel

ONE_PROMPT = Verbal(windows_ms=((0, 1500),))
DIGITS = Answers()


def heard(folder, trials, answers=DIGITS):
    """Recognise one-prompt trials, each given as its (start in ms, sound) pairs."""
    wavs = [
        save(folder / f"{n}.wav", trial(*sounds, length_ms=3000, beeps=((20, 1000),), seed=n))
        for n, sounds in enumerate(trials)
    ]
    return find_answers(wavs, ONE_PROMPT, answers)


def test_both_answers_of_a_session_are_named_and_timed(tmp_path):
    wavs = [
        save(tmp_path / f"{n}.wav", trial((400 + 50 * n, said(a)), (5000, said(b))), 48000)
        for n, (a, b) in enumerate(zip(NUMERALS, reversed(NUMERALS), strict=True))
    ]
    table = find_answers(wavs, Verbal(), DIGITS)
    assert list(table) == list(COLUMNS)
    assert table["answer"].tolist() == [str(digit) for n in range(10) for digit in (n, 9 - n)]
    assert (table["status"] == "accepted").mean() >= 0.9
    error_ms = table["onset_ms"] - [ms for n in range(10) for ms in (400 + 50 * n, 5000)]
    assert error_ms.abs().median() <= 10
    assert not table["late"].any() and table["problem"].isna().all()
    assert table.attrs[MODEL_PROBLEM] == ""


def test_late_missing_hesitant_corrected_and_other_answers(tmp_path):
    error, four = (1520, 0.5 * tone(400, 250)), said("four")
    cases = {
        "late": [error, (1700, four)],
        "missing": [error, (600, hiss(300, 300, 3000))],
        "after uh": [(400, 0.7 * vowel()), (730, said("two"))],
        "after a cough": [(200, 12 * vowel(120, 260)), (1000, said("two"))],
        "corrected": [(400, four), (1400, said("nine"))],
        "run together": [(400, np.r_[four, said("nine")])],
        "repeated": [(400, four), (1400, four)],
        "other word": [(400, said("purple"))],
        "uh alone": [(400, vowel())],
    }
    table = heard(tmp_path, cases.values()).set_axis(list(cases))
    assert table.index[table["late"]].tolist() == ["late"]
    accepted = table[table["status"] == "accepted"]
    right = {"late": "4", "after uh": "2", "after a cough": "2", "repeated": "4"}
    assert accepted["answer"].to_dict() == right
    assert accepted["onset_ms"].tolist() == pytest.approx([1700, 730, 1000, 400], abs=40)
    assert table.loc["missing", "status"] == "empty"
    assert table.loc["missing", ["answer", "onset_ms", "confidence"]].isna().all()
    assert (table.loc[["corrected", "run together", "other word"], "status"] == "doubtful").all()
    assert table.loc["corrected", "answer"] == "4"


def test_any_list_with_synonyms_and_phrases(tmp_path):
    words = {
        "warm": ("orange", "yellow"),
        "cold": ("blue",),
        "sea": ("green blue",),
        "dark": "black",
    }
    sounds = [
        [(400, said(word, "cori"))] for word in ("orange", "yellow", "blue", "black", "seven")
    ]
    apart = [(400, said("green", "cori")), (1400, said("blue", "cori"))]
    table = heard(tmp_path, [*sounds, apart], Answers(words=words))
    assert table["answer"].tolist()[:4] == ["warm", "warm", "cold", "dark"]
    assert table["status"].tolist() == 4 * ["accepted"] + 2 * ["doubtful"]


def test_processors_without_16_bit_arithmetic_agree(tmp_path, monkeypatch):
    trials = [[(400, said(word, "cori"))] for word in NUMERALS[:4]]
    usual = heard(tmp_path, trials)
    monkeypatch.setattr(transcriber, "load", transcriber.load.__wrapped__)
    monkeypatch.setattr(
        transcriber, "best_arithmetic", lambda: (torch.device("cpu"), torch.float32)
    )
    monkeypatch.setattr(recogniser, "load", recogniser.load.__wrapped__)
    pd.testing.assert_frame_equal(heard(tmp_path, trials), usual, atol=0.05)


def test_a_language_that_only_larger_models_know_is_refused():
    with pytest.raises(InputError, match="no language 'yue'"):
        find_answers([], ONE_PROMPT, Answers(language="yue"))


def test_answer_lists_as_people_type_them():
    assert Answers(words=["red", " blue"]).words == {"red": ("red",), "blue": ("blue",)}
    assert Answers(words={"r": "red", "blue": []}).words == {"r": ("red",), "blue": ("blue",)}
    assert Answers(language="de-CH").language == "de"
    with pytest.raises(ValidationError, match="stands for both 0 and O"):
        Answers(words={"0": ["oh"], "O": ["Oh"]})


def test_real_voices_of_held_out_speakers(shared_data, tmp_path):
    truth = speech_material.composed_trials(tmp_path / "trials", 40, seed=1)
    found = truth.merge(find_answers(sorted((tmp_path / "trials").glob("*.wav")), Verbal(), DIGITS))
    accepted = found[found["status"] == "accepted"]
    assert (found["onset_ms"] - 1000 * found["onset_s"]).abs().median() <= 10
    assert (found["onset_ms"].isna() != found["onset_s"].isna()).sum() <= 1
    assert len(accepted) >= 0.85 * found["digit"].count()
    assert (accepted["answer"] != accepted["digit"]).sum() <= 1


def test_a_file_that_ends_with_its_word_is_doubtful_only_if_the_vowel_is_cut(tmp_path):
    whole = np.r_[said("four"), 0.1 * hiss(200)]
    wavs = [
        save(tmp_path / f"{ms}.wav", trial((300, whole), length_ms=ms, beeps=()))
        for ms in (300 + len(whole) // 16, 550)
    ]
    first = find_answers(wavs, Verbal(), DIGITS)[::2]
    assert first["status"].tolist() == ["accepted", "doubtful"]
    assert first["answer"].iloc[0] == "4"


def test_rate_depth_and_channels_change_no_answer(tmp_path):
    track = trial((600, said("two")), (5000, said("nine")))
    wavs = [
        save(tmp_path / "a.wav", track, 8000),
        save(tmp_path / "b.wav", np.c_[0 * track, track], 44100, "PCM_24"),
        save(tmp_path / "c.flac", np.c_[track, -track], 96000, "PCM_24"),
    ]
    table = find_answers(wavs, Verbal(), DIGITS)
    assert table["answer"].tolist() == 3 * ["2", "9"]
    assert table["onset_ms"].tolist() == pytest.approx(3 * [600, 5000], abs=15)
    assert table["problem"].isna().all()


def test_only_the_unsure_are_heard_again(tmp_path, monkeypatch):
    calls, hear = [], recogniser.Recogniser.hear

    def counted(self, cuts, again=False):
        calls.append((len(cuts), again))
        return hear(self, cuts, again)

    monkeypatch.setattr(recogniser.Recogniser, "hear", counted)
    heard(tmp_path, [[(400, said(word))] for word in ("two", "nine", "blue")])
    assert calls[-1] == (1, True)
