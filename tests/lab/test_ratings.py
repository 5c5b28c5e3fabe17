"""A rating belongs to the session that was rated."""

import os
import shutil

from eyespy.lab.roster import rate_session, study_status
from eyespy.study import journal
from eyespy.study.judgements import judgement_notes
from eyespy.study.keys import SessionKey
from tests.pipeline.test_analyze import rewrite_start


def ratings(lab):
    return study_status(lab.root).sessions.set_index("task")["rating"].to_dict()


def test_a_rating_stays_with_its_session_when_another_takes_its_place(lab, tmp_path):
    folder = lab.root / "data/P01/viewing"
    lab.run("viewing")
    rate_session(lab.root, "viewing", "P01", "poor")
    shutil.copytree(folder, tmp_path / "first")
    rewrite_start(folder, seed=8)
    assert ratings(lab) == {"viewing": "unrated"}
    shutil.copytree(tmp_path / "first", folder, dirs_exist_ok=True)
    assert ratings(lab) == {"viewing": "poor"}


def test_a_rating_by_0_1_0_counts_only_if_it_came_after_the_session_began(lab):
    lab.run("viewing")
    lab.run("verbal")
    journal.append(
        file := lab.root / "review/P01/ratings.jsonl", {"task": "viewing", "grade": "poor"}
    )
    assert ratings(lab)["viewing"] == "poor"
    os.utime(file, (10**9, 10**9))
    rate_session(lab.root, "verbal", "P01", "good")
    assert ratings(lab) == {"viewing": "unrated", "verbal": "good"}


def test_of_conflicted_ratings_the_latest_counts_or_else_the_worse(lab):
    lab.run("viewing")
    for name, grade in (("ratings", "good"), ("ratings.sync-conflict-1", "fair")):
        journal.append(lab.root / f"review/P01/{name}.jsonl", {"task": "viewing", "grade": grade})
    assert ratings(lab) == {"viewing": "fair"}
    rate_session(lab.root, "viewing", "P01", "good")
    assert ratings(lab) == {"viewing": "good"}


def test_a_conflicted_copy_of_word_decisions_is_named(lab):
    entry = {"task": "viewing", "trial": 1, "prompt": 1, "wav_digest": "0"}
    journal.append(lab.root / "review/P01/words-LAB2.jsonl", entry)
    (note,) = judgement_notes(lab.study, SessionKey("P01", "viewing", "1"))
    assert "words-LAB2.jsonl is a conflicted copy" in note
