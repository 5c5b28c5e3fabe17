"""simulate, status, rate and withdraw, as the command line gives them."""

import shutil

import pytest

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.exchange.export.bids.dataset import export_bids
from eyespy.lab.roster import study_status
from eyespy.lab.simulating import simulate_participants
from eyespy.lab.withdrawal.command import withdraw_participant
from eyespy.tasks.session import run_task
from tests.stimuli.studies import edited
from tests.tasks.virtual import assert_whole, at_trial, interrupt


def contents(folder, pattern="**/*.*"):
    return {p.relative_to(folder): p.read_bytes() for p in folder.glob(pattern) if p.is_file()}


def test_simulate_adds_balanced_people_who_depend_only_on_the_seed(lab, tmp_path):
    twin = shutil.copytree(lab.root, tmp_path / "twin")
    main(["simulate", str(lab.root), "--participants", "1", "--seed", "3"])
    first = contents(lab.root / "data/P01")

    added = simulate_participants(lab.root, 3, seed=3, jobs=1)
    together = simulate_participants(twin, 4, seed=3, jobs=2)

    assert contents(lab.root / "data/P01") == first
    assert added["participant"].unique().tolist() == ["P02", "P03", "P04"]
    verbal = together[together["task"] == "verbal"]
    assert verbal["condition"].value_counts().to_dict() == {"A": 2, "B": 2}
    for pattern in ("data/*/*/*.csv", "data/*/*/*.wav"):
        assert contents(lab.root, pattern) == contents(twin, pattern)
    assert len(set(contents(twin, "data/*/verbal/truth.csv").values())) == 4
    for task in ("verbal", "manual", "viewing"):
        assert_whole(lab.session(task, "P04"))
        assert lab.session(task, "P04").start.kind == "simulated"


def test_simulated_people_come_back_for_a_second_session(lab, monkeypatch):
    simulate_participants(lab.root, 2, jobs=1)
    before = contents(lab.root / "data")

    main(["simulate", str(lab.root), "--participants", "1", "--session", "02"])

    first, second = lab.session("verbal"), lab.session("verbal.2")
    assert_whole(second)
    assert (second.start.session, second.start.condition) == ("2", first.start.condition)
    assert (second.folder / "truth.csv").read_text() != (first.folder / "truth.csv").read_text()
    with pytest.raises(InputError, match="1 simulated participant with session 1"):
        simulate_participants(lab.root, 2, session=2)
    monkeypatch.setattr("eyespy.lab.simulating.run_task", lambda *_: interrupt())
    with pytest.raises(KeyboardInterrupt):
        simulate_participants(lab.root, 1, session=2)
    assert not list(lab.root.glob("data/P02/*.2"))
    assert before.items() <= contents(lab.root / "data").items()


def test_an_interrupted_simulation_leaves_only_whole_people(lab, monkeypatch):
    def run_until_p02_manual(study, folder, devices):
        return interrupt() if folder.match("P02/manual") else run_task(study, folder, devices)

    monkeypatch.setattr("eyespy.lab.simulating.run_task", run_until_p02_manual)
    with pytest.raises(KeyboardInterrupt):
        simulate_participants(lab.root, 3, jobs=1)
    assert study_status(lab.root).sessions["participant"].tolist() == ["P01"] * 3


@pytest.mark.parametrize("options", [{"participants": 0}, {"participants": 10**6}, {"seed": -1}])
def test_simulate_refuses_numbers_out_of_range(lab, options):
    with pytest.raises(InputError, match="Simulate 1 to"):
        simulate_participants(lab.root, **{"participants": 1, **options})


def test_status_says_what_each_session_needs(lab, capsys):
    main(["status", str(lab.root)])
    assert "no sessions" in capsys.readouterr().out
    for code in ("007", "NA", "P03", "P04"):
        lab.run("viewing", code, condition="A")
    lab.run("viewing", "P05", watch=at_trial(3, interrupt))
    main(
        [
            "rate",
            str(lab.root),
            "viewing",
            "--participant",
            "007",
            "--rating",
            "Fair",
            "--note",
            "tired",
        ]
    )
    next(lab.root.glob("data/P03/viewing/*.edf")).unlink()
    (lab.root / "data/P04/viewing/journal.jsonl").write_text("torn\n")

    with pytest.raises(SystemExit, match=r"P04.*damaged"):
        main(["status", str(lab.root)])

    assert "2/3" in capsys.readouterr().out
    status = study_status(lab.root)
    assert status.sessions[["participant", "rating", "to_do"]].fillna("").to_numpy().tolist() == [
        ["007", "fair", ""],
        ["NA", "unrated", "rate"],
        ["P03", "unrated", "recover"],
        ["P05", "unrated", "resume"],
    ]
    assert status.usable == {"A": 2, "B": 0}
    assert "Rated fair: tired" in (lab.root / "data/007/viewing/notes.txt").read_text()


@pytest.fixture
def two_people(lab, tmp_path):
    edited(lab.study, rig={"backup_folder": str(tmp_path / "copies")})
    lab.run("viewing", "P01", pilot=True)
    for code in ("P01", "P010"):
        lab.run("viewing", code)
        main(["rate", str(lab.root), "viewing", "--participant", code, "--rating", "good"])
        for name in (f"results/.cache/{code}/step/a.parquet", f"out/clips/{code}/1.wav"):
            (lab.root / name).parent.mkdir(parents=True, exist_ok=True)
            (lab.root / name).write_text(code)
    (lab.root / "out/clips/clips.csv").write_text("participant,trial\nP01,1\nP010,1\n")
    (lab.root / "out/clips/P01/Thumbs.db").touch()
    export_bids(lab.root, lab.root / "bids")
    (lab.root / "results/answers.csv").write_text("participant\nP01\n")
    (lab.root / "participants.csv").write_text("Code;Age;Hand\nP01;31;left\nP010;23,5;right\n")
    return lab


def test_withdraw_erases_one_person_everywhere_and_nobody_else(two_people, tmp_path, capsys):
    root = two_people.root
    edf = two_people.session("viewing").parts[0].edf.upper()
    kept = {name: data for name, data in contents(tmp_path).items() if "P010" in name.parts}

    main(["withdraw", str(root), "--participant", "P01", "--yes"])

    shutil.rmtree(tmp_path / "host" / "P01")
    after = contents(tmp_path)
    assert not list(tmp_path.rglob("*P01"))
    assert not [
        name
        for name, data in after.items()
        if b"P01" in data.replace(b"P010", b"") and name.suffix in (".csv", ".tsv", ".jsonl")
    ]
    assert kept.items() <= after.items()
    assert (root / "participants.csv").read_text() == "Code;Age;Hand\nP010;23,5;right\n"
    assert (root / "out/clips/clips.csv").read_text() == "participant,trial\nP010,1\n"
    assert edf in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_withdraw_keeps_every_other_byte_of_the_labs_table(lab, encoding, ending):
    above = [
        "Étude 2",
        "",
        "Code;Âge;Remarque",
        'P02;23,5;"deux',
        'lignes; ""oui"""',
        'P03;;17" CRT',
    ]
    theirs = ['p01;31;"myope', 'à gauche"']
    below = ["", "007;=1+1;NA", "Total;3;"]
    table = lab.root / "participants.csv"
    table.write_bytes(ending.join([*above, *theirs, *below]).encode(encoding))

    assert not withdraw_participant(lab.root, "P01", ask=bool).faults

    assert table.read_bytes() == ending.join([*above, *below]).encode(encoding)


def test_withdraw_finds_rows_of_an_export_that_has_no_clip_of_theirs(lab):
    table = lab.root / "out" / "clips.csv"
    table.parent.mkdir()
    table.write_text("participant,trial\nP01,1\nP02,1\n")
    withdraw_participant(lab.root, "P01", ask=bool)
    assert table.read_text() == "participant,trial\nP02,1\n"


def test_withdraw_asks_first_and_names_what_it_cannot_reach(two_people, tmp_path):
    root = two_people.root
    with pytest.raises(SystemExit, match="Nothing was erased"):
        main(["withdraw", str(root), "--participant", "P01"])
    with pytest.raises(SystemExit, match="Did you mean 'P01'"):
        main(["withdraw", str(root), "--participant", "P1", "--yes"])
    assert two_people.session("viewing").finished and (root / "results/answers.csv").exists()

    (tmp_path / "copies").rename(tmp_path / "unplugged")
    done = withdraw_participant(root, "P01", ask=lambda question: "P01 for good" in question)
    assert len(done.faults) == 2 and all("Connect its disk" in fault for fault in done.faults)
