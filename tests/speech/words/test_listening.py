"""``eyespy speech --listen words``, on synthetic words and on real readers."""

import numpy as np
import pandas as pd
import pytest

import eyespy
from eyespy.cli.app import main
from eyespy.speech.answers import MODEL_PROBLEM
from tests.speech.trials import said, save, trial


def spoken(path, words, gap_ms=60, voice="john"):
    """Save the words in a row, and return their onsets."""
    sounds = [said(word, voice) for word in words]
    starts_ms = 500 + np.cumsum([0, *(len(sound) // 16 + gap_ms for sound in sounds)])
    save(
        path, trial(*zip(starts_ms, sounds, strict=False), length_ms=starts_ms[-1] + 500, beeps=())
    )
    return starts_ms[:-1]


def expecting(folder, texts):
    pd.DataFrame(texts.items(), columns=["file", "expect"]).to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


def test_slips_in_a_naming_string_come_out_as_such(tmp_path):
    words = ["four", "nine", "two", "two", "seven", "one", "five", "four", "nine"]
    onsets_ms = spoken(tmp_path / "a.wav", words)
    table, out = expecting(tmp_path, {"a.wav": "4 9 2 7 6 5 4 8 9"}), tmp_path / "out.csv"
    main(["speech", str(tmp_path), "--out", str(out), "--listen", "words", "--expect", str(table)])
    found = pd.read_csv(out)
    assert list(found)[:9] == [
        *("file", "said", "onset_ms", "offset_ms", "status", "onset_doubtful"),
        *("expected_index", "expected", "match"),
    ]
    assert found["said"].dropna().tolist() == words
    assert found["onset_ms"].dropna().tolist() == pytest.approx(onsets_ms, abs=50)
    slips = found.loc[found["match"] != "right", ["expected_index", "match"]]
    assert slips.to_numpy().tolist() == [[3, "repeated"], [5, "wrong"], [8, "omitted"]]


def test_a_text_neither_mends_a_slip_nor_moves_a_word(tmp_path):
    words = ["green", "yellow", "purple", "orange", "white"]
    onsets_ms = spoken(tmp_path / "a.wav", words, voice="ljspeech")
    table = expecting(tmp_path, {"a.wav": "Green, yellow, silver, orange and white."})
    found = eyespy.transcribe(tmp_path, listen="words", expect=table)
    assert found["match"].tolist() == ["right", "right", "wrong", "right", "omitted", "right"]
    assert found["said"].dropna().str.lower().tolist() == words
    assert found["onset_ms"].dropna().tolist() == pytest.approx(onsets_ms, abs=70)


def test_with_no_model_speech_is_doubtful_and_bad_files_have_a_row(tmp_path):
    onsets_ms = spoken(tmp_path / "a.wav", ["one", "nine"], gap_ms=1500)
    save(tmp_path / "b.wav", trial(length_ms=2000, beeps=()))
    (tmp_path / "c.wav").write_bytes(b"no sound")
    found = eyespy.transcribe(tmp_path, model="./none", listen="words")
    assert found["status"].tolist() == ["doubtful", "doubtful", "empty", "doubtful"]
    assert found["onset_ms"][:2].tolist() == pytest.approx(onsets_ms, abs=40)
    assert found["problem"].notna().tolist() == [False, False, False, True]
    assert found["said"].isna().all() and found.attrs[MODEL_PROBLEM]


def test_real_sentences_are_timed_as_people_marked_them(shared_data, tmp_path):
    folder = shared_data / "voices/timit"
    marks = pd.read_csv(folder / "words.csv", keep_default_na=False)
    marks = marks[marks["file"].str.contains("falk0")]
    texts = marks.groupby("file")["word"].agg(" ".join).to_dict()
    wavs = [folder / "audio" / name for name in texts]
    found = eyespy.transcribe(wavs, listen="words", expect=expecting(tmp_path, texts))
    assert found["expected"].tolist() == marks["word"].tolist()
    assert (found["match"] == "right").mean() > 0.95
    for edge, most_ms in (("onset_ms", 22), ("offset_ms", 35)):
        assert np.abs(found[edge].to_numpy() - marks[edge].to_numpy()).mean() < most_ms
