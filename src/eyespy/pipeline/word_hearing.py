"""Listening to a session's recordings for every word, where its trials ask for that."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from eyespy.common.schemas import FLAG, INTEGER, conform
from eyespy.pipeline.hearing import during_played_sound, listenings
from eyespy.sessions.answer_rows import audio_files, valid_decisions
from eyespy.sessions.shape import Session
from eyespy.sessions.word_rows import Prompt, decided_words, expected_texts
from eyespy.speech.answers import MODEL_PROBLEM
from eyespy.speech.words.sequence import hear_words
from eyespy.speech.words.table import SPOKEN
from eyespy.speech.words.word import Word
from eyespy.study.folder import Study
from eyespy.study.settings.speech import Answers
from eyespy.study.word_decisions import read_word_decisions

_COLUMNS = {"trial": INTEGER, "prompt": INTEGER, **SPOKEN, "gap_doubtful": FLAG}


def hear_session_words(root: Path, session: Session, answers: Answers) -> pd.DataFrame:
    """Return a row for each word that was heard. Times count from each recording's first sample."""
    texts, wavs = expected_texts(session), audio_files(root, session)
    rows, model_problem = [], ""
    for trial, listening in listenings(session.audio, session.prompts, closed=False).items():
        for window in listening.windows:
            if (text := texts.get((trial, window.prompt))) is not None:
                heard = hear_words(wavs[trial], listening, window, text.words, answers)
                rows += [
                    {"trial": trial, "prompt": window.prompt, **asdict(w)} for w in heard.words
                ]
                model_problem = model_problem or heard.model_problem
    table = conform(pd.DataFrame(rows), _COLUMNS)
    table.loc[during_played_sound(table, session.audio, session.prompts), "status"] = "doubtful"
    table.attrs[MODEL_PROBLEM] = model_problem
    return table


def standing_words(
    study: Study, session: Session, heard: pd.DataFrame
) -> tuple[dict[Prompt, list[Word]], int]:
    """Return the words after people's decisions, and how many of those were on other recordings."""
    decisions = dict(enumerate(read_word_decisions(study, session.key)))
    valid = valid_decisions(audio_files(study.root, session), decisions)
    return decided_words(heard, valid.values()), len(decisions) - len(valid)
