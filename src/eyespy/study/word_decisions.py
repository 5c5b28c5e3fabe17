"""What people decided about the words of continuous speech: a journal under review/."""

from eyespy.study import journal
from eyespy.study.folder import Study
from eyespy.study.identity import recorded_prints
from eyespy.study.judgements import WORD_DECISIONS, OnRecording, entries_about, judgement_files, now
from eyespy.study.keys import SessionKey
from eyespy.study.records import Entry


class MarkedWord(Entry):
    said: str
    onset_ms: float
    offset_ms: float
    doubtful: bool = False
    """The person left the word open."""
    onset_doubtful: bool = False


class WordDecision(OnRecording):
    """These words, and no others, were said in a stretch.

    The stretch may hold one word or a whole recording. A later decision overrides an earlier one
    only where they overlap.
    """

    from_ms: float = 0
    until_ms: float | None = None
    """None is the end of the recording."""
    words: tuple[MarkedWord, ...] = ()
    undone: bool = False
    """Takes back the latest standing decision on this stretch of this prompt."""

    def covers(self, time_ms: float) -> bool:
        return self.from_ms <= time_ms and (self.until_ms is None or time_ms < self.until_ms)


def save_word_decision(study: Study, participant: str, decision: WordDecision) -> None:
    path = study.review_folder(participant) / f"{WORD_DECISIONS}.jsonl"
    journal.append(path, decision.model_dump() | {"made": now()})


def read_word_decisions(study: Study, key: SessionKey) -> list[WordDecision]:
    """Return a session's standing decisions, the oldest first. Conflicted copies count too."""
    files = judgement_files(study, key.participant, WORD_DECISIONS)
    every = dict.fromkeys(each for path in files for each in entries_about(path, WordDecision, key))
    standing: list[WordDecision] = []
    for decision in sorted(every, key=lambda each: each.made):
        if not decision.undone:
            standing.append(decision)
        elif same := [n for n, each in enumerate(standing) if _stretch(each) == _stretch(decision)]:
            del standing[same[-1]]
    prints = recorded_prints(study.session_folder(*key)) if standing else {}
    return [each.among(prints) for each in standing]


def _stretch(decision: WordDecision) -> tuple[int, int, float, float | None]:
    return decision.trial, decision.prompt, decision.from_ms, decision.until_ms
