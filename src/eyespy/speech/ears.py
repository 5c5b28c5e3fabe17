"""The models that listen to one session: which sound is the answer, and what it says."""

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

from eyespy.speech.choice import (
    Candidate,
    first_answer,
    first_voice,
    loudest_voice,
    speaking_level_db,
)
from eyespy.speech.listening import Window
from eyespy.speech.naming import Namer, Naming, by_list
from eyespy.speech.recognition.model_files import NoModel, find_model
from eyespy.speech.recognition.settling import Recognition, settle
from eyespy.speech.recognition.wording import is_hesitation
from eyespy.speech.timing.utterances import Cut, Utterance
from eyespy.study.settings.speech import Answers

if TYPE_CHECKING:
    from eyespy.speech.recognition.recogniser import Recogniser
    from eyespy.speech.recognition.transcriber import Transcriber

# Confidence: of a word by itself, with the session's other answers, and of a text that yields to it
_BACKED, _VOUCHED, _UNCLEAR = 0.3, 0.95, 0.5


class Ears:
    """Hears as much as the models that can be had allow. ``problem`` says which could not."""

    def __init__(self, answers: Answers, needed: bool) -> None:
        self.problem, self._answers = "", answers
        self._by_list_alone = answers.are_digits and not answers.larger_model
        self._model: Transcriber | None = None
        self._recogniser: Recogniser | None = None
        try:
            if needed:
                folder = find_model(answers.model)
                # These bring in torch, which takes a second.
                from eyespy.speech.recognition import recogniser, transcriber

                self._model = transcriber.load(folder, answers.language)
                if answers.words:
                    self._recogniser = recogniser.load(folder, answers.model_dump_json())
        except NoModel as fault:
            self.problem = str(fault)

    def choose(self, prompts: Sequence[tuple[Window, list[Utterance]]]) -> list[Candidate | None]:
        """Return the sound that answers each prompt, if there is one."""
        asked = [found for window, found in prompts if window.holds != "running speech"]
        cuts = [cut for found in asked for utterance in found for cut in utterance.cuts]
        heard = (
            dict(zip(cuts, self._recogniser.hear(cuts), strict=True)) if self._recogniser else {}
        )
        strays = self._strays([each.whole for found in asked if found[1:] for each in found])
        words = [word for said in self._answers.words.values() for word in said]

        def choose(window: Window, found: list[Utterance]) -> Candidate | None:
            if window.holds == "running speech" or not words:
                return first_voice(found, strays)
            return first_answer(found, heard, words, strays) if heard else loudest_voice(found)

        return [choose(*each) for each in prompts]

    def name(
        self, choices: Sequence[Candidate | None], windows: Sequence[Window], cut_short: Set[int]
    ) -> list[tuple[Candidate | None, Naming | None]]:
        """Say what each of a session's choices is. One that turns out to be noise is dropped."""
        chosen = {n: choice for n, choice in enumerate(choices) if choice}
        self._hear_again(chosen)
        recognitions = _settled(chosen)
        low_db, high_db = speaking_level_db(list(chosen.values()))
        for n, recognition in recognitions.items():
            cut, hearing = chosen[n].cut, chosen[n].hearing
            at_speaking_level = cut.voiced and low_db < cut.edges.headroom_db < high_db
            if chosen[n].noise_like and not (recognition.familiar or at_speaking_level):
                del chosen[n]
            elif hearing and n in cut_short:  # half of one word can be much like all of another
                recognitions[n] = Recognition(hearing.best, hearing.confidence)
        scored = {
            n: by_list(choice, recognitions[n], self._answers)
            for n, choice in chosen.items()
            if n in recognitions
        }
        asked = {
            n: choice
            for n, choice in chosen.items()
            if windows[n].holds != "running speech"
            and not (self._by_list_alone and n in scored and scored[n].sure(self._answers))
        }
        # A session's other answers would vouch for half a word too.
        backed = {
            n: scored[n] for n, c in asked.items() if c.hearing and c.hearing.confidence > _BACKED
        }
        named = dict(scored)
        for n, written in self._written(asked, backed).items():
            vouched = n in backed and recognitions[n].familiar and backed[n].confidence > _VOUCHED
            if self._by_list_alone and windows[n].listed:
                named[n] = replace(scored[n], said=written.said)
            elif vouched and written.confidence < _UNCLEAR:
                continue
            elif windows[n].listed and written.answer is None:
                # A closed list has no other answers, so its best is the guess for a listener.
                named[n] = replace(scored[n], said=written.said, disputed=True)
            else:
                rivalled = n in backed and backed[n].sure(self._answers)
                rivalled = rivalled and written.answer != backed[n].answer
                named[n] = replace(written, disputed=True) if rivalled else written
                whole = chosen[n].whole
                if whole and whole is not chosen[n].cut and written.answer != scored[n].answer:
                    # The lead was dropped for a word that was not said.
                    chosen[n] = replace(chosen[n], cut=whole, led=True)
        for n in self._fragments(asked, named):
            named[n] = replace(named[n], disputed=True)
        return [(chosen.get(n), named.get(n)) for n in range(len(choices))]

    def _fragments(self, asked: dict[int, Candidate], named: dict[int, Naming]) -> list[int]:
        """Return the answers that would be accepted, but of which only a part was said."""
        if not self._model:
            return []
        from eyespy.speech.fragments import find_fragments

        heard = {
            n: (choice.clip, named[n].said)
            for n, choice in asked.items()
            if named[n].sure(self._answers)
        }
        return list(compress(heard, find_fragments(self._model, list(heard.values()))))

    def _strays(self, cuts: Sequence[Cut]) -> set[Cut] | None:
        """Return the sounds that are no words; None where nothing is written down."""
        if not self._model or self._by_list_alone:
            return None
        written = self._model.write([cut.beginning for cut in cuts])
        return {
            cut
            for cut, each in zip(cuts, written, strict=True)
            if is_hesitation(each.text) or each.not_speech > 0.3
        }

    def _hear_again(self, chosen: dict[int, Candidate]) -> None:
        """Give the few words that the session leaves unsure a second hearing."""
        if not self._recogniser or self._answers.larger_model:
            return
        unsure = [
            (n, choice, choice.hearing)
            for n, recognition in _settled(chosen).items()
            if recognition.confidence < self._answers.min_confidence
            if (choice := chosen[n]).hearing and not choice.contested
            if recognition.familiar or not choice.noise_like
        ]
        again = self._recogniser.hear([choice.cut for _, choice, _ in unsure], again=True)
        for (n, choice, first), second in zip(unsure, again, strict=True):
            chosen[n] = replace(choice, hearing=first.averaged(second))

    def _written(self, asked: dict[int, Candidate], scored: dict[int, Naming]) -> dict[int, Naming]:
        """Write the sounds down, and those that stay unsure once more with the larger model."""
        if not self._model:
            return {}
        namer = Namer(self._answers)
        first = namer.first(self._model, list(asked.values()), [scored.get(n) for n in asked])
        named = dict(zip(asked, first, strict=True))
        unsure = [n for n in asked if not named[n].sure(self._answers)]
        if unsure and (larger := self._larger()):
            second = namer.second(larger, [asked[n] for n in unsure], [named[n] for n in unsure])
            named |= zip(unsure, second, strict=True)
        return named

    def _larger(self) -> "Transcriber | None":
        from eyespy.speech.recognition import transcriber

        if not (name := self._answers.larger_model):
            return None
        try:
            return transcriber.load(find_model(name), self._answers.language)
        except NoModel:
            self.problem = (
                f"The larger speech model '{name}' is not available, so the answers that it would "
                "have heard stay doubtful. Connect to the internet and run this again; or, under "
                '[answers] in study.toml, set second_model to a folder that holds it, or to "". '
                "With no study, set the environment variable EYESPY_SECOND_MODEL."
            )
            return None


def _settled(chosen: dict[int, Candidate]) -> dict[int, Recognition]:
    """Return the recognition of each choice that was scored against the list."""
    heard = {n: each.hearing for n, each in chosen.items() if each.hearing}
    recognitions = settle(list(heard.values()), [chosen[n].noise_like for n in heard])
    return dict(zip(heard, recognitions, strict=True))
