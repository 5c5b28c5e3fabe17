import eyespy
from eyespy.common.files import digest
from eyespy.lab.withdrawal.command import withdraw_participant
from tests.exchange.adopt.labs import picture, put, recording
from tests.exchange.adopt.test_adopt import shape


def showing(seed, folder):
    return recording(seed, lambda trial: [(100, f"!V IMGLOAD FILL {folder}{trial}.png")])


def stimuli(study, n_people):
    return [shape(study, f"p{n}").trials["stimulus"].tolist() for n in range(n_people)]


def test_a_picture_is_one_stimulus_on_every_computer_also_if_it_is_found_later(tmp_path):
    source, study = tmp_path / "exp", tmp_path / "study"
    folders = ["C:\\Users\\Lab 1\\exp\\images\\", "/home/lab/old/Images/", "..\\images\\"]
    for n, folder in enumerate(folders):
        put(source / f"data/p{n}.edf", showing(n, folder))
    for trial in (1, 2):
        picture(source / f"images/{trial}.png", trial)
        eyespy.adopt(source, study)

    assert stimuli(study, 3) == [["images/1.png", "images/2.png"]] * 3


def test_screenshots_of_one_name_are_one_stimulus_only_if_they_are_alike(tmp_path):
    source, study = tmp_path / "exp", tmp_path / "study"
    for n, greys in enumerate([(10, 90), (20, 90), (10, 90)]):
        put(source / f"p{n}/p{n}.edf", showing(n, "shots/"))
        for trial, grey in enumerate(greys, 1):
            picture(source / f"p{n}/shots/{trial}.png", grey)
    eyespy.adopt(source, study)

    marks = [digest(source / f"p{n}/shots/1.png")[:8] for n in (0, 1, 0)]
    assert stimuli(study, 3) == [[f"{mark}/shots/1.png", "shots/2.png"] for mark in marks]

    eyespy.export(study, tmp_path / "bids", "bids")
    for code in ("p0", "p1"):
        assert withdraw_participant(study, code, ask=bool).faults == ()
    seen_by_p2 = set(map(digest, source.glob("p2/shots/*")))
    for folder in (study / "stimuli/shown", tmp_path / "bids/stimuli"):
        assert set(map(digest, folder.iterdir())) == seen_by_p2
