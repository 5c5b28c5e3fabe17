import numpy as np
import pandas as pd
import pytest
import soundfile
from praatio import textgrid

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.exchange.export.command import export
from eyespy.lab.withdrawal.command import withdraw_participant
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, save_decision
from tests.stimuli.studies import edited

ODD_WORD = '=a/"é"'


@pytest.fixture
def wav(analysed):
    """P01's last recording, whose first answer a listener replaced and whose second is none."""
    path = sorted(analysed.glob("data/P01/verbal/*.wav"))[-1]
    common = {"trial": int(path.stem[-3:]), "wav_digest": digest(path)}
    for decision in (
        Decision(prompt=1, answer=ODD_WORD, onset_ms=1750, offset_ms=2250, **common),
        Decision(prompt=2, **common),
    ):
        save_decision(Study.open(analysed), "P01", decision)
    return path


def clips_table(out):
    return pd.read_csv(out / "clips.csv", dtype={"answer": "str"})


def tiers(path):
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def test_clips_are_the_samples_between_the_edges(analysed, wav, tmp_path):
    out = tmp_path / "clips é"
    main(["export", str(analysed), str(out), "--format", "clips"])
    table = clips_table(out)
    assert len(table) == 2 * len(list(analysed.glob("data/*/verbal/*.wav")))
    assert set(table["kind"]) == {"simulated"}
    assert table["file"].isna().equals(table["answer"].isna())
    assert {out / name for name in table["file"].dropna()} == set(out.glob("*/*"))
    said, empty = table[table["wav"] == wav.relative_to(analysed).as_posix()].itertuples()
    assert (said.answer, said.status, empty.status) == (f"'{ODD_WORD}", "reviewed", "reviewed")
    assert pd.isna(empty.file) and pd.isna(empty.wav_onset_ms)
    whole, rate_hz = soundfile.read(wav, dtype="int32")
    with soundfile.SoundFile(out / said.file) as clip:
        assert (clip.samplerate, clip.comment) == (rate_hz, "Simulated data")
        expected = whole[round(1.75 * rate_hz) : round(2.25 * rate_hz)]
        np.testing.assert_array_equal(clip.read(dtype="int32"), expected)
    for row in table.query("status == 'accepted'").itertuples():
        length_ms = 1000 * soundfile.info(out / row.file).duration
        assert length_ms == pytest.approx(row.offset_ms - row.onset_ms, abs=0.5)


def test_a_textgrid_is_in_the_time_of_its_wav_and_holds_no_sound(analysed, wav, tmp_path):
    out = export(analysed, tmp_path / "grids", "textgrid")
    wavs = analysed.glob("data/*/verbal/*.wav")
    assert set(out.glob("*/*")) == {out / w.parts[-3] / f"{w.stem}.TextGrid" for w in wavs}
    found = tiers(out / "P01" / f"{wav.stem}.TextGrid")
    assert (found["answer_1"], found["answer_2"]) == ([(1.75, 2.25, ODD_WORD)], [])
    assert found["status_1"] == [(1.75, 2.25, "reviewed, late")]
    assert found["status_2"] == [(4.5, 5.5, "reviewed")]
    about = f"Simulated data: P01, test trial {int(wav.stem[-3:])}"
    assert found["trial"] == [(0, soundfile.info(wav).duration, about)]


def test_doubts_are_marked_and_a_bad_recording_stops_nothing(analysed, tmp_path):
    changes = {"answers": {"model": "./none"}, "exclude": {"participants": ["P02", "P03", "P04"]}}
    edited(Study.open(analysed), changes)
    *_, good, short, lost = sorted(analysed.glob("data/P01/verbal/*.wav"))
    short.write_bytes(short.read_bytes()[: short.stat().st_size // 2])
    lost.unlink()
    for format in ("clips", "textgrid"):
        with pytest.raises(InputError, match=f"{lost.name} is missing"):
            export(analysed, tmp_path / format, format)
    table = clips_table(tmp_path / "clips")
    assert table["file"].dropna().str.endswith("_doubtful.wav").all()
    assert table["file"].count() >= 5 and table["file"].tail(3).isna().all()
    found = tiers(tmp_path / f"textgrid/P01/{good.stem}.TextGrid")
    assert found["answer_1"][0][2] == "?" and found["status_1"][0][2].startswith("doubtful")
    assert tiers(tmp_path / f"textgrid/P01/{short.stem}.TextGrid")["answer_2"] == []


@pytest.mark.parametrize("format", ["clips", "textgrid"])
def test_an_export_replaces_nothing_and_can_be_withdrawn(analysed, format):
    out = export(analysed, analysed / "exports" / format, format)
    for place in (out, analysed / "study.toml", analysed / "data/new", analysed / "review/new"):
        with pytest.raises(InputError, match=r"Name a new folder|Name another folder"):
            export(analysed, place, format)
    withdraw_participant(analysed, "P02", ask=lambda question: True)
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"P01", "P03", "P04"}
    if format == "clips":
        assert set(clips_table(out)["participant"]) == {"P01", "P03", "P04"}
