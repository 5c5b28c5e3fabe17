"""Real labs' recordings, against what a plain reading of their text gives."""

import gzip
import re
import shutil
import wave

import pytest

from eyespy.recordings.read import read_recording
from eyespy.sessions.gaze_rows import cut_gaze
from eyespy.sessions.variables import result_names
from eyespy.study.settings.analysis import Analysis
from tests.sessions.adopted import adopt

ORAL = "paradigms/oral_reading/1950138.asc.gz"
SENTENCES = "paradigms/eb_sentences/results/{0}/{0}.asc.gz"
RAN = "recordings/FDBeye__1950006-RAN.asc"
CILI = ("bino1000", "bino250", "binoRemote250", "mono2000", "mono250", "mono500", "monoRemote250")
# Each file with trials, and the text that speaks for it where it is an EDF.
FILES = [
    *((name, name) for name in (ORAL, RAN, "paradigms/opensesame/data1.asc.gz")),
    *((SENTENCES.format(person),) * 2 for person in ("001", "002")),
    *(
        (f"recordings/{name}.asc",) * 2
        for name in (
            *(f"cili__{kind}" for kind in CILI),
            *("derived__cili_latin1", "derived__eyelink_reader_events", "derived__eyelinkio_href"),
            *("eyeris__memory", "sideeye__test", "syelink__left_eye"),
            "pymovements__eyelink_binocular_example",
            "pymovements__eyelink_monocular_2khz_example",
            "pymovements__eyelink_monocular_no_dummy_example",
        )
    ),
    ("recordings/syelink__left_eye.edf", "recordings/syelink__left_eye.asc"),
    ("recordings/eyelink_reader__example.edf", "recordings/derived__eyelink_reader_plain.asc"),
    *(
        (f"recordings/{name}.edf",) * 2
        for name in ("eyelinkio__test_raw", "eyelinkio__test_raw_binocular", "syelink__both_eyes")
    ),
]


def decoded_lines(path):
    """For an EDF that nobody has converted. tests/recordings checks the decoding itself."""
    read = read_recording(path)
    lines = [
        f"MSG {ms} {text}" for ms, text in read.messages[["raw_time_ms", "raw_text"]].to_numpy()
    ]
    lines += [f"START {ms}" for ms in read.blocks["start_ms"]]
    lines += [f"END {ms}" for ms in read.blocks["end_ms"]]
    fixations = read.fixations.itertuples()
    return lines + [f"EFIX {f.eye} {f.start_ms} . . {f.x_px} {f.y_px}" for f in fixations]


def lines_of(path):
    if path.suffix == ".edf":
        return decoded_lines(path)
    raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines = (line for line in raw.splitlines() if line[:1].isalpha())
    return [
        line.decode("latin-1" if "latin1" in path.name else "utf-8", "replace") for line in lines
    ]


def stamp_ms(line):
    """One file is an excerpt, put together out of order."""
    hit = re.match(r"(?:MSG|START|END)\s+([\d.]+)", line)
    return float(hit[1]) if hit else 0


def raw_trials(path):
    """Walk the lines once: each recorded trial's start, end and variables, and every fixation."""
    lines, trials, fixations, recording = lines_of(path), [], [], False
    opening = "TRIALID" if any("TRIALID" in line for line in lines) else "start_trial"
    closing = "TRIAL_RESULT" if opening == "TRIALID" else "stop_trial"
    for line in sorted(lines, key=stamp_ms):
        kind, *cells = line.split()
        now = trials[-1] if trials and "end" not in trials[-1] else {"variables": {}}
        if kind in ("START", "END"):
            recording = kind == "START"
            now["recorded"] = True
        elif kind == "EFIX":
            fixations.append((float(cells[1]), cells[0], float(cells[4]), float(cells[5])))
        elif kind == "MSG" and cells[1:2] in ([opening], [closing]):
            now["end"] = float(cells[0])
            if cells[1] == opening:
                trials.append({"start": float(cells[0]), "recorded": recording, "variables": {}})
        elif hit := re.match(r"MSG\s+\S+\s+(?:!V TRIAL_VAR|var) (\S+)(.*)", line):
            now["variables"][hit[1]] = hit[2].strip()
    return [trial for trial in trials if trial["recorded"]], sorted(fixations)


@pytest.mark.parametrize(("name", "text"), FILES, ids=[name.split("/")[-1] for name, _ in FILES])
def test_trials_variables_and_fixations_agree_with_the_text(shared_data, tmp_path, name, text):
    trials, fixations = raw_trials(shared_data / text)

    session = adopt(tmp_path, shared_data / name)

    assert session.trials["trial"].tolist() == list(range(1, len(trials) + 1))
    rows = session.trials.merge(session.variables).astype(object).fillna("").to_dict("records")
    columns = result_names([*{name for trial in trials for name in trial["variables"]}])
    found = cut_gaze(session, session.recordings[0], Analysis())["fixations"]
    found = found[~found["before_stimulus"]].sort_values(["start_ms", "eye"])
    for row, trial in zip(rows, trials, strict=True):
        sent = {column: trial["variables"].get(name, "") for name, column in columns.items()}
        # Experiment Builder writes a full stop for a missing value.
        sent = {column: "" if value == "." else value for column, value in sent.items()}
        assert {column: row[column] for column in sent} == sent
        onset_ms, end_ms = row["onset_tracker_ms"], trial.get("end", float("inf"))
        assert trial["start"] <= onset_ms < end_ms
        expected = [fixation for fixation in fixations if onset_ms <= fixation[0] < end_ms]
        own = found[found["trial"] == row["trial"]]
        assert own["start_ms"].tolist() == [fixation[0] for fixation in expected]
        assert own["x_px"].tolist() == pytest.approx([f[2] for f in expected], abs=0.06)


def event_times(path, words):
    pattern = rf"MSG\s+(\d+) (-?\d+) {words} (.*)"
    hits = filter(None, (re.match(pattern, line) for line in lines_of(path)))
    return [(int(hit[1]) - int(hit[2]), hit[3]) for hit in hits]


def test_each_wav_of_the_oral_reading_starts_at_its_arecstart(shared_data, tmp_path):
    path = shared_data / ORAL
    (tmp_path / "pictures").mkdir()
    for picture in path.parent.glob("*.png"):
        shutil.copyfile(picture, tmp_path / "pictures" / picture.name)

    session = adopt(tmp_path, path, 'images = "pictures"\nread_aloud = true')

    onset_ms, audio = session.trials["onset_tracker_ms"], session.audio
    assert onset_ms.tolist() == [time_ms for time_ms, _ in event_times(path, "!V DRAW_LIST")]
    starts, stops = (event_times(path, f"!V AREC{what}") for what in ("START 0", "STOP"))
    assert (onset_ms + audio["start_ms"]).tolist() == pytest.approx([t for t, _ in starts], abs=1)
    assert (onset_ms + audio["end_ms"]).tolist() == pytest.approx([t for t, _ in stops], abs=3)
    for file, (_, name), length_ms in zip(
        audio["file"], starts, audio["end_ms"] - audio["start_ms"], strict=True
    ):
        with wave.open(str(tmp_path / file)) as sound:
            assert file.endswith(name) and length_ms == sound.getnframes() / 24
    assert session.trials["image"].tolist() == [f"pictures/story0{n}.png" for n in (1, 2, 3)]
    assert session.prompts["every_word"].tolist() == [True] * 3


@pytest.mark.parametrize("person", ["001", "002"])
def test_each_sentences_areas_spell_it_and_cover_its_picture(shared_data, tmp_path, person):
    session = adopt(tmp_path, shared_data / SENTENCES.format(person))

    areas = session.areas.groupby("trial")
    assert areas["text"].agg("^".join).tolist() == session.variables["item"].tolist()
    pictures = session.screens.dropna(subset="image").set_index("trial")
    assert (areas["left_px"].min() <= pictures["left_px"]).all()
    assert (areas["right_px"].max() >= pictures["left_px"] + pictures["width_px"]).all()
    assert session.notes == ()
