import os

from eyespy.study.judgements import DECISIONS, judgement_files
from tests.stimuli.studies import written_study


def test_a_new_folder_is_found_on_a_drive_that_keeps_its_parents_time(tmp_path):
    study, review = written_study(tmp_path), tmp_path / "review"
    for code in ("P01", "P02"):
        (review / code).mkdir(parents=True)
        (journal := review / code / f"{DECISIONS}.jsonl").touch()
        os.utime(review, (1e9, 1e9))
        assert judgement_files(study, code, DECISIONS) == [journal]
