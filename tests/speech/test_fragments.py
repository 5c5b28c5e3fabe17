"""Part of a long word does not pass for all of it."""

from benchmarks import single_words, voices
from eyespy.speech.fragments import find_fragments
from eyespy.speech.recognition import transcriber
from eyespy.speech.recognition.model_files import find_model
from tests.speech.trials import said, trial


def test_letters_that_were_not_said_find_no_room():
    def clip(word):
        sound = said(word, "cori")
        return trial((120, sound), length_ms=len(sound) // 16 + 240, beeps=(), snr_db=40)

    taken_for = {
        ("yellow", "yellow"): False,
        ("continue", "continue"): False,
        ("yellow", "yellowish"): True,
        ("continue", "discontinue"): True,
        ("six", "sixth"): False,  # too short to tell
    }
    model = transcriber.load(find_model("openai/whisper-base"), "en")
    found = find_fragments(model, [(clip(word), text) for word, text in taken_for])
    assert found == list(taken_for.values())


def test_a_real_fragment_that_whisper_completes_is_doubtful(shared_data):
    slips = voices.truth("wuw-errors").query("word == '-perator' and not held_out")
    found = single_words.heard(slips, voices.answers("wuw"))
    assert len(found) == 3 and not (found["accepted"] & found["answer"].notna()).any()
