"""`eyespy speech --listen answer`, and words that are long, unlisted or among hundreds."""

import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile

from benchmarks import single_words, voices
from eyespy import transcribe
from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.speech.answers import MODEL_PROBLEM
from eyespy.speech.choice import first_answer
from eyespy.speech.expected import is_right, read_expected
from eyespy.speech.listening import Listening, Window
from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.timing.utterances import find_utterances
from tests.speech.trials import said, save, trial, vowel


def track(*sounds):
    return trial(*sounds, length_ms=2500, beeps=(), snr_db=40)


def test_files_of_any_format_are_written_down_and_scored(tmp_path):
    files = {"a.mp3": "yellow", "b.ogg": "purple", "c.wav": "continue", "d.flac": "black"}
    for name, word in files.items():
        soundfile.write(tmp_path / name, track((600, said(word, "cori"))), 16000)
    save(tmp_path / "e.wav", track())
    (tmp_path / "key.csv").write_text(
        "File;Expect\na;Yellow\nb.ogg;violet|purple\nc;red\nd;yellow\ne;red\nf;black"
    )
    out, key = tmp_path / "out.csv", tmp_path / "key.csv"
    main(["speech", str(tmp_path), "--out", str(out), "--listen", "answer", "--expect", str(key)])
    table = pd.read_csv(out).astype(object).fillna("")
    assert list(table)[-5:] == ["problem", "folder", "said", "expect", "correct"]
    assert table["said"].str.lower().tolist() == [*files.values(), ""]
    assert table["answer"].tolist() == ["Yellow", "violet", "", "black", ""]
    assert table["status"].tolist() == 4 * ["accepted"] + ["empty"]
    assert table["correct"].tolist() == [True, True, False, False, False]
    assert table["onset_ms"][:4].tolist() == pytest.approx(4 * [600], abs=30)
    assert not table["late"].any() and set(table["problem"]) == {""}


def test_with_no_list_the_word_after_a_hesitation_is_written_and_its_onset_doubted(tmp_path):
    word = said("continue", "cori")
    save(tmp_path / "1.wav", track((1200, word)))
    save(tmp_path / "2.wav", track((300, vowel(400)), (1200, word)))
    table = transcribe(tmp_path, listen="answer")
    assert table["said"][0] == "continue" and table["answer"].isna().all()
    assert table["onset_doubtful"][1] or table["status"][1] == "doubtful"
    assert not table["onset_doubtful"][0]


def test_a_word_is_found_at_the_end_of_a_list_of_hundreds(tmp_path):
    filler = map("".join, itertools.product("bdfgklm", "aeiou", "lmnrt", ("a", "ot")))
    save(tmp_path / "1.wav", track((500, said("yellow", "cori"))))
    (row,) = transcribe(tmp_path, listen="answer", words=[*filler, "yellow"]).itertuples()
    assert (row.answer, row.status) == ("yellow", "accepted")


def test_the_larger_model_is_sought_only_for_the_unsure_who_stay_doubtful_without(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("EYESPY_SECOND_MODEL", "./absent")
    save(tmp_path / "1.wav", track((500, said("yellow", "cori"))))
    assert not transcribe(tmp_path, listen="answer", words="yellow,red").attrs[MODEL_PROBLEM]
    table = transcribe(tmp_path, listen="answer", words="blue,red")
    assert table[["said", "status"]].to_numpy().tolist() == [["yellow", "doubtful"]]
    assert "larger speech model './absent'" in table.attrs[MODEL_PROBLEM]


def test_a_subprocess_of_a_test_does_not_want_the_large_download():
    code = "from eyespy.study.settings.speech import Answers as A; print(A(words={}).larger_model)"
    named = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert named.strip() == "openai/whisper-base"


@pytest.mark.parametrize("in_study", [False, True])
def test_synonyms_that_were_listed_hold_for_the_right_answers(tmp_path, in_study):
    for name, word in {"1": "purple", "2": "purple", "3": "seven", "4": "yellow"}.items():
        save(tmp_path / f"{name}.wav", track((500, said(word, "cori"))))
    (key := tmp_path / "key.csv").write_text("file,expect\n1,violet\n2,Purple\n3,7\n4,violet")
    (tmp_path / "study.toml").write_text('[answers.words]\nviolet = ["violet", "purple"]\n')
    listed = {"study": tmp_path} if in_study else {"words": "violet|purple,seven,yellow"}
    table = transcribe(tmp_path, listen="answer", expect=key, **listed)
    assert table["answer"][:2].tolist() == ["violet", "violet"]
    assert table["expect"].tolist() == ["violet", "Purple", "7", "violet"]
    assert table["correct"][:3].tolist() == [True, True, True]
    assert not table["correct"].fillna(False)[3]


def test_a_study_that_knows_every_right_answer_keeps_its_list(tmp_path):
    save(tmp_path / "1.wav", track((500, said("purple", "cori"))))
    save(tmp_path / "2.wav", track((500, said("yellow", "cori"))))
    (key := tmp_path / "key.csv").write_text("file,expect\n1,P\n2,purple")
    (tmp_path / "study.toml").write_text('[answers.words]\nP = "purple"\nY = "yellow"\n')
    table = transcribe(tmp_path, tmp_path, listen="answer", expect=key)
    assert table[["answer", "correct"]].to_numpy().tolist() == [["P", True], ["Y", False]]


def test_a_digit_is_right_as_a_figure_and_as_a_word():
    rows = pd.DataFrame({"answer": ["seven", "7", "six"], "said": "", "status": "", "onset_ms": 1})
    assert is_right(rows, pd.Series(["7", "Seven", "7"])).tolist() == [True, True, False]


def test_a_closed_list_leaves_an_unlisted_word_doubtful(tmp_path):
    (tmp_path / "study.toml").write_text('[answers]\nwords = ["green", "blue"]\n')
    wav = save(tmp_path / "1.wav", track((500, said("continue", "cori"))))
    (row,) = transcribe(wav, tmp_path, listen="answer").itertuples()
    assert (row.said, row.status) == ("continue", "doubtful")


@pytest.mark.parametrize(
    ("word", "lead_ms", "rest_score", "onset_ms", "doubted"),
    [
        ("operator", 120, 0.85, 500, False),  # "-perator" is known, but less well than the whole
        ("operator", 120, 0.95, 720, True),  # a stutter
        ("operator", 300, 0.85, 900, True),  # "uh"
        ("nine", 120, 0.85, 720, True),
    ],
)
def test_a_first_syllable_is_kept_and_any_other_lead_is_doubted(
    word, lead_ms, rest_score, onset_ms, doubted
):
    sound = track((500, vowel(lead_ms)), (600 + lead_ms, vowel(400)))
    ((utterance,),) = find_utterances(sound, Listening((Window(1, 0, 2500),)))
    heard = {
        cut: Hearing(np.array([score, 0]), word, 0.01, 0.01, False, np.zeros(1))
        for cut, score in zip(utterance.cuts, (0.9, 0.001, rest_score), strict=True)
    }
    cut = first_answer([utterance], heard, [word]).cut
    assert (cut.edges.onset()[0], cut.lead_dropped) == (pytest.approx(onset_ms, abs=12), doubted)


def test_operator_is_timed_from_its_first_syllable(shared_data):
    truth = voices.truth("wuw").query("word == 'operator' and not held_out")
    found = single_words.heard(truth, voices.answers("wuw"))
    error_ms = (found["onset_ms"] - found["onset_ms_true"]).abs()
    assert error_ms.max() < 100 and error_ms.median() < 12 and found["right"].all()


def test_tables_and_options_that_cannot_be_meant_are_refused(tmp_path):
    files = [tmp_path / person / "1.wav" for person in ("P1", "P2")]
    (table := tmp_path / "key.csv").write_text("file,expect\nP1\\1.wav,dog\n1,cat\n")
    assert list(map(read_expected(table, files).get, files)) == ["dog", "cat"]
    for rows, fault in (("1,dog\n1,cat", "line 3"), ("2,dog", "names none")):
        table.write_text(f"file,expect\n{rows}\n")
        with pytest.raises(InputError, match=fault):
            read_expected(table, files)
    wav = save(files[0], track())
    with pytest.raises(InputError, match="Add --listen"):
        transcribe(wav, words="dog")
    with pytest.raises(InputError, match="--language: 'German'"):
        transcribe(wav, listen="answer", language="German")
