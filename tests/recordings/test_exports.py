"""Tables of fixations: each program's names and units, and what is too doubtful to read."""

import unicodedata

import pandas as pd
import pytest

from eyespy.common.errors import InputError
from eyespy.recordings.fixation_table import read_fixations

# In each, one person looks at 250,200 for 250 ms and then at 500,600 for 400 ms.
EXPORTS = {
    "Tobii Pro Lab": """\
Recording timestamp [μs];Participant name;Presented Stimulus name;Eye movement type;\
Gaze event duration [ms];Eye movement type index;Fixation point X [DACS px];\
Fixation point Y [DACS px]
100000;Ann;cat;Fixation;250;1;250;200
108000;Ann;cat;Fixation;250;1;250;200
350000;Ann;cat;Saccade;50;1;;
400000;Ann;cat;Fixation;400;2;500;600
408000;Ann;cat;Fixation;400;2;500;600
""",
    "Tobii Studio": """\
FixationIndex\tTimestamp\tFixationDuration\tMappedFixationPointX\tMappedFixationPointY
1\t100\t250\t250\t200
2\t400\t400\t500\t600
""",
    "Tobii Studio 3": """\
RecordingTimestamp,MediaPosX (ADCSpx),MediaPosY (ADCSpx),GazeEventType,GazeEventDuration,\
FixationPointX (MCSpx),FixationPointY (MCSpx)
100,200,50,Fixation,250,50,150
400,200,50,Fixation,400,300,550
""",
    "Gazepoint": """\
MEDIA_NAME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,
cat,0.24,0.25,0.1,0.12,1,1,
cat,0.25,0.25,0.1,0.25,1,1,
cat,0.3,0.3,0.1,0.3,1,0,
cat,0.5,0.75,0.4,0.4,2,1,
""",
    "Pupil Cloud": """\
recording id,fixation id,start timestamp [ns],duration [ms],fixation x [normalized],\
fixation y [normalized]
r,1,100000000,250,0.25,0.25
r,2,400 000 000,400,0.5,0.75
""",
    "Pupil Core": """\
world_index,fixation_id,start_timestamp,duration,norm_pos_x,norm_pos_y,on_surf
3,1,0.1,250,0.25,0.75,True
4,1,0.1,250,0.25,0.75,True
12,2,0.4,400,0.5,0.25,True
""",
    "SMI": """\
Trial,Participant,Category,Index,Event Start Trial Time [ms],Event Duration [ms],\
Fixation Position X [px],Fixation Position Y [px],AOI Name
Trial002,Ann,Fixation,1,100,250,250,200,face
Trial002,Ann,Fixation,1,100,250,250,200,eye
Trial002,Ann,Saccade,1,350,50,-,-,-
Trial002,Ann,Fixation,2,400,400,500,600,-
""",
    "shares": "x_share,y_share,start (s),end (s)\n0.25,0.25,0.1,0.35\n0.5,0.75,0.4,0.8\n",
    "centre": "x,y,start,duration_s,origin\n-250,200,100,0.25,Centre\n0,-200,400,0.4,centre\n",
    "events": "type,x,y,start,end\nfixation,250,200,100,350\nsaccade,9,9,350,400\n"
    "fixation,500,600,400,800\n",
}


def read(folder, text, screen_px=(1000, 800), encoding="utf-8"):
    (path := folder / "table.csv").write_bytes(text.encode(encoding))
    return read_fixations(path, screen_px=screen_px)


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_export_gives_the_same_two_fixations(tmp_path, kind):
    fixations = read(tmp_path, EXPORTS[kind]).fixations
    start = "trial_ms" if kind == "SMI" else "start_ms"
    found = fixations[["x_px", "y_px", start, "duration_ms"]].round(6).to_numpy().tolist()
    assert found == [[250, 200, 100, 250], [500, 600, 400, 400]]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("x,y\n0.2,0.3\n0.7,0.9\n", "x_share"),
        ("x,y\n" + "12.5,8.1\n20.2,14\n" * 6, "x_px"),
        ("x_px,y_px\n-200,30\n100,-50\n-20,-90\n40,40\n", "column origin"),
        ("x,y,duration\n200,300,0.25\n", "duration_s"),
        ("x,y,duration\n200,300,250000\n", "duration_ms"),
        ("x,y,start,end\n200,300,1.5,1.75\n", "start_s and end_s"),
        ("x,y,start,duration_ms\n200,300,1.5,250\n250,300,1.8,250\n", "start_s"),
        ("x_norm,y_norm,duration\n0.2,0.3,250\n", "x_share"),
    ],
)
def test_a_table_in_doubt_is_refused_with_what_settles_it(tmp_path, text, remedy):
    with pytest.raises(InputError, match=remedy):
        read(tmp_path, text)


def test_shares_need_the_screen(tmp_path):
    with pytest.raises(InputError, match="--screen"):
        read(tmp_path, EXPORTS["Gazepoint"], None)


@pytest.mark.parametrize("code", [0, -1, -32768])
def test_a_code_for_lost_gaze_is_no_position(tmp_path, code):
    table = read(tmp_path, "x,y\n" + f"{code},{code}\n" * 4 + "0,300\n")
    assert table.fixations["y_px"].dropna().tolist() == [300]
    assert "4 fixations" in table.damage[0]


@pytest.mark.parametrize("name", ["participant_id", "Subj", "sub", "ID", "subject_nr"])
def test_the_participant_goes_by_many_names(tmp_path, name):
    fixations = read(tmp_path, f"{name},x,y\na,10,20\na,30,40\nb,50,60\nb,70,80\n").fixations
    assert fixations["participant"].tolist() == fixations[name].tolist() == list("aabb")


@pytest.mark.parametrize("ids", ["1234", "1212", "1122"])
def test_an_id_of_rows_fixations_or_stimuli_is_no_participant(tmp_path, ids):
    rows = "".join(f"{id_},{shown},10,20\n" for id_, shown in zip(ids, "aabb", strict=True))
    assert "participant" not in read(tmp_path, f"id,stimulus,x,y\n{rows}").fixations


def test_data_viewers_trial_label_numbers_the_trials(tmp_path):
    header = "TRIAL_LABEL,trial,CURRENT_FIX_START,CURRENT_FIX_END,CURRENT_FIX_X,CURRENT_FIX_Y\n"
    rows = "Trial: 1,1,0,200,9,9\nTrial: 2,1,700,900,9,9\nTrial: 4,2,0,200,9,9\n"
    assert read(tmp_path, header + rows).fixations["trial"].tolist() == [1, 2, 4]


def test_trials_that_start_again_in_each_block_stay_apart(tmp_path):
    fixations = read(tmp_path, "block,trial,x,y\na,1,9,9\nb,1,9,9\nb,1,8,8\n").fixations
    assert len(fixations[["recording", "trial"]].drop_duplicates()) == 2


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("кошка", "cp1251"),
        *((word, "cp1252") for word in ("naïve", "élève", "niño", "fête", "œuf", "già")),
        ("γάτα", "cp1253"),
        ("größe", "cp1252"),
        ("kapı ışık kuş ağaç", "cp1254"),  # noqa: RUF001
    ],
)
def test_windows_code_pages_are_read(tmp_path, word, encoding):
    text = f"participant;stimulus;x;y\nP1;{word};100;200\nP1;{word};300;400\n"
    assert set(read(tmp_path, text, encoding=encoding).fixations["stimulus"]) == {word}


def test_a_name_is_one_name_in_either_unicode_form(tmp_path):
    names = [unicodedata.normalize(form, "café") for form in ("NFC", "NFD")]
    table = pd.DataFrame({"stimulus": names, "x": 10, "y": 20})
    assert read(tmp_path, table.to_csv(index=False)).fixations["stimulus"].nunique() == 1


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("subject,x,y\nA,500,400\n,600,400\nB,500,400\n", "line 3: the row names no participant"),
        ("trial,eye,x,y\n1,0,500,400\n1,1,502,400\n", "Write left and right"),
        ("x,y,units\n200,150,mm\n", "units says mm"),
    ],
)
def test_a_column_that_changes_the_meaning_is_not_ignored(tmp_path, text, remedy):
    with pytest.raises(InputError, match=remedy):
        read(tmp_path, text)


def test_a_code_in_another_case_is_the_same_person(tmp_path):
    table = read(tmp_path, "respondent,x,y\nP1,500,400\np1,600,400\nP2,500,400\n")
    assert table.fixations["participant"].tolist() == ["P1", "P1", "P2"]
    assert "p1 and P1" in table.damage[0]


@pytest.mark.parametrize(("second_trial", "kept"), [(1, [500]), (2, [500, 600])])
def test_an_invalid_fixation_goes_but_an_invalid_cue_stays(tmp_path, second_trial, kept):
    text = f"trial,valid,x,y\n1,1,500,400\n{second_trial},0,600,400\n"
    assert read(tmp_path, text).fixations["x_px"].tolist() == kept
