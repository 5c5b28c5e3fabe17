"""The stimulus builder's commands: init, stimuli build and stimuli match."""

from pathlib import Path
from typing import Literal

from cyclopts import App

from eyespy.common.errors import InputError

_Template = Literal[
    "digits", "viewing", "naming", "stroop", "rapid-naming", "reading", "visual-world"
]
_SOURCES = {
    "nist": "from their exact NIST originals",
    "nist-pinned": "from NIST images that you pinned",
    "mnist-enlarged": "enlarged from MNIST, for want of their NIST originals (see --nist)",
    "own-ink": "of your own, shown as ink (set show_as to picture to keep their tones)",
    "own-picture": "of your own, shown as pictures (ink greys fade them, smoothing blurs)",
}


def init(study: Path, /, *, template: _Template = "digits", images: Path | None = None) -> None:
    """Make a study folder with commented settings and built stimuli.

    Parameters
    ----------
    study
        The new folder.
    template
        digits: name handwritten digits aloud and by key. viewing: look at pictures. These run from
        a spreadsheet: naming (pictures with a distracting word), stroop (name the ink),
        rapid-naming (grids of digits), reading (sentences, aloud), visual-world (hear and click).
    images
        Your own images, in place of the template's: a table with the columns image and label, or
        a folder with an inner folder for each label. The labels become the answers.
    """
    from eyespy.stimuli.new_study import init_study
    from eyespy.study.presets import have_answers

    made = init_study(study, template, images)
    print(f"Made the study {study}. Its images are on {min(made.stimuli.glob('*_sheet.png'))}.")
    if images and have_answers(made.settings.short_tasks):
        print(f"Its answers are {', '.join(made.settings.answers.words)}.")
    print("Before a real session, fill in rig.toml, consent.txt and debriefing.txt.")
    print(f'To try it without a tracker: eyespy simulate "{study}" --participants 2')


def build(study: Path, /, *, nist: Path | None = None, mnist: Path | None = None) -> None:
    """Render every stimulus and trial, and a sheet of them to check by eye.

    Parameters
    ----------
    study
        The study folder.
    nist
        NIST Special Database 19 (by_class or by_write, zipped or unpacked), to show digits from
        their originals. The study keeps those that it finds.
    mnist
        The folder of MNIST's four files. Needed once, for digits that are not the template's.
    """
    from eyespy.stimuli.build import build_stimuli
    from eyespy.stimuli.contrast import contrast_text
    from eyespy.study.stimulus_table import variable_name

    built = build_stimuli(study, nist, mnist)
    for task in built.tasks:
        print(f"{task.task}: built {len(task.record.trials)} rows.", *task.notes, sep="\n  ")
        print(f"  Check the sample trials on {task.sheet}.")
    if built.stimuli.empty:
        return
    for source, count in built.stimuli["source"].value_counts().items():
        print(f"{count:5} {_SOURCES[str(source)]}")
    for condition in built.conditions.dropna().to_dict("records"):
        contrast = contrast_text(condition["michelson"], condition["assumed"])
        print(f"{condition['condition']}: grey {condition['ink_grey']}, contrast {contrast}")
    for column in built.stimuli.columns:
        if (name := variable_name(column)) != column:
            print(
                f"The column {column} of stimuli.csv reaches the results as {name}. To compare "
                f'its values, put factors = ["{name}"] under [analysis] in study.toml.'
            )
    print(f"Check the images on {built.sheet}.")
    if texts := " and ".join(built.texts_about_digits):
        print(f"No answer is a numeral, but study.toml still speaks of digits. Reword {texts}.")
    if nist and (candidates := built.sheet.with_name("candidates.png")).is_file():
        print(f"Each digit's best candidates are on {candidates}.")
    _require_readable(nist, built.unreadable)


def match(
    images: Path,
    labels: Path,
    /,
    *,
    nist: Path,
    out: Path,
    method: Literal["forward", "thesis"] = "forward",
) -> None:
    """Find the NIST originals of the digits in two IDX files.

    Parameters
    ----------
    images
        An IDX file of 28 x 28 images, gzipped or not.
    labels
        The IDX file of their labels.
    nist
        NIST Special Database 19: by_class or by_write, zipped or unpacked.
    out
        The CSV to write. A sheet of the first 100 digits' candidates is written beside it.
    method
        forward repeats MNIST's own preprocessing. thesis ranks as Khoury (2011) did.
    """
    from eyespy.stimuli.mnist.matching import match_digits

    matches = match_digits(images, labels, nist, out, method)
    exact = matches.table["status"] == "exact"
    print(f"Found the exact originals of {exact.sum():,} of {len(exact):,} digits.")
    print(f"Wrote {out} and {matches.sheet}.")
    _require_readable(nist, matches.unreadable)


def _require_readable(nist: Path | None, unreadable: list[str]) -> None:
    if unreadable:
        raise InputError(
            f"{nist}: {len(unreadable):,} of its images could not be read, such as "
            f"{unreadable[0]}. All the others were searched. If an original is missing, "
            "download the archive again."
        )


def register(app: App) -> None:
    """Add this module's commands."""
    app.command(init)
    stimuli = App(name="stimuli", help="Build a study's images, and find digits' NIST originals.")
    stimuli.command(build)
    stimuli.command(match)
    app.command(stimuli)
