"""Write the templates' trial lists that follow from a rule: python stimuli/make_trial_lists.py

The reading template's sentences are typed in its own list.
"""

import csv
from itertools import product

import numpy as np

from eyespy.stimuli.new_study import TEMPLATES

# Neighbours begin alike. Each has a word of its kind, and one that shares its first sounds.
NAMES = {
    "clock": ("watch", "cloth"),
    "cloud": ("fog", "clown"),
    "candle": ("lantern", "canvas"),
    "camera": ("telescope", "camel"),
    "boat": ("ferry", "bowl"),
    "bone": ("muscle", "bolt"),
    "tree": ("bush", "treat"),
    "train": ("bus", "tray"),
    "snake": ("lizard", "snack"),
    "snail": ("worm", "sneeze"),
    "bottle": ("jug", "body"),
    "box": ("crate", "boss"),
    "window": ("door", "winter"),
    "windmill": ("lighthouse", "winner"),
    "star": ("moon", "start"),
    "stairs": ("ladder", "steak"),
}
SHADES = {"red": "#ff3030", "green": "#20c020", "blue": "#4070ff", "yellow": "#ffee00"}
NEUTRAL_WORDS = ("lot", "chief", "deep", "public")
CORNERS = ("-8, -5", "8, -5", "8, 5", "-8, 5")
WORD_ONSET_MS = 1800
DIGITS = "24679"


def write(name, header, rows):
    with (TEMPLATES / name).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header.split(), *rows])


def naming():
    """The unrelated words are the semantic ones of other pictures, so the same words serve both."""
    names, rows = list(NAMES), []
    for at, (name, (semantic, phonological)) in enumerate(NAMES.items()):
        unrelated = NAMES[names[(at + 7) % len(names)]][0]
        words = {"semantic": semantic, "phonological": phonological, "unrelated": unrelated}
        rows += [(name, relation, word, 0, "") for relation, word in words.items()]
    write("naming/naming.csv", "picture relation distractor soa caption", rows)
    write("naming/practice.csv", "picture distractor soa caption", [(n, "", "", n) for n in names])


def stroop():
    rows = []
    for word, ink in product([*SHADES, *NEUTRAL_WORDS], SHADES):
        kind = "congruent" if word == ink else "incongruent" if word in SHADES else "neutral"
        rows.append((f"{word}-in-{ink}", word.upper(), ink, SHADES[ink], kind))
    write("stroop/stroop.csv", "item word ink shade congruency", rows)
    practice = [(f"xxxx-in-{ink}", "XXXX", ink, shade) for ink, shade in SHADES.items()]
    write("stroop/practice.csv", "item word ink shade", practice * 2)


def grid(n_rows, rng):
    """Every row has each digit twice, and no digit equals the one before it or above it."""
    rows = []
    while len(rows) < n_rows:
        row = rng.permutation(list(DIGITS * 2))
        clash = rows and ((row == rows[-1]).any() or row[0] == rows[-1][-1])
        if not clash and (row[1:] != row[:-1]).all():
            rows.append(row)
    return "\n".join(" ".join(row) for row in rows)


def rapid_naming():
    rng = np.random.default_rng(0)
    rows = [("warm-up", "practice", "", 4, grid(1, rng))]
    for number in range(1, 5):
        digits = grid(5, rng)
        rows += [
            (f"grid-{number}", "test", *level, digits) for level in (("close", 2), ("wide", 4))
        ]
    write("rapid-naming/grids.csv", "grid block spacing spaces digits", rows)


def unlike(targets, fixed, rng):
    """Return a picture for each display, using each once, with a first sound that is new there."""
    while True:
        free, drawn = list(rng.permutation(targets)), []
        for shown in zip(targets, *fixed, strict=True):
            if fitting := [name for name in free if name[0] not in {n[0] for n in shown}]:
                drawn.append(fitting[0])
                free.remove(fitting[0])
        if not free:
            return drawn


def visual_world():
    """Within a relation, every picture takes every role once, and every role every corner alike.

    A target's two displays differ only in the competitor and the corners.
    """
    rng, targets = np.random.default_rng(0), list(NAMES)
    distractors = unlike(targets, [], rng)
    others = unlike(targets, [distractors], rng)
    competitors = {
        "cohort": [targets[at ^ 1] for at in range(len(targets))],
        "unrelated": unlike(targets, [distractors, others], rng),
    }
    rows = []
    for relation, pictures in competitors.items():
        displays = zip(targets, pictures, distractors, others, strict=True)
        for display, turn in zip(displays, rng.permutation(len(targets)), strict=True):
            steps = (0, *np.roll([1, 2, 3], turn // 4))
            corners = [CORNERS[(turn + step) % 4] for step in steps]
            rows.append(("test", relation, *display, *corners, WORD_ONSET_MS))
    practice = [
        ("practice", "", *np.roll(targets[at::4], at), *np.roll(CORNERS, at), WORD_ONSET_MS)
        for at in range(4)
    ]
    roles = "target competitor distractor other"
    header = f"block relation {roles} {roles.replace(' ', '_at ')}_at word_onset_ms"
    write("visual-world/displays.csv", header, [*practice, *rows])


if __name__ == "__main__":
    for make in (naming, stroop, rapid_naming, visual_world):
        make()
