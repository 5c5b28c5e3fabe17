"""conditions.csv: the greys and contrasts in which eyespy showed the stimuli."""

from functools import partial

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.report.stimulus_charts import luminance_figure
from eyespy.stimuli.contrast import describe_conditions, display_curve
from eyespy.study.settings.stimuli import Condition

PLACE = 58
TITLE = "Sessions and quality"


def applies(study: StudyData) -> bool:
    return study.rig is not None


def build(study: StudyData) -> Section:
    """Greys are those that were shown; their contrasts follow the rig's newest readings."""
    folder, shown, rig = study.sessions.study, study.settings.conditions, study.rig
    assert rig is not None
    if any(condition.contrast for condition in shown):
        greys = describe_conditions(study.settings, rig, folder.root)["ink_grey"]
        shown = tuple(
            Condition(name=c.name, smoothed=c.smoothed, ink_grey=int(grey)) if c.contrast else c
            for c, grey in zip(shown, greys, strict=True)
        )
    settings = study.settings.model_copy(update={"conditions": shown})
    table = describe_conditions(settings, folder.given_rig or rig, folder.root)
    people = study.trials.groupby("condition")["participant"].nunique()
    table["n_participants"] = people.reindex(table["condition"], fill_value=0).to_numpy()
    used = table[table["n_participants"] > 0]
    values = {
        "n_used": len(used),
        "weakest": used["michelson"].min(),
        "strongest": used["michelson"].max(),
        "assumed": used["assumed"].any(),
        "smoothing": used["smoothed"].any() and settings.stimuli.smoothing,
        "assignment": settings.procedure.assignment,
    }
    figures = {}
    if len(inked := used.dropna(subset="ink_grey")) > 1:
        curve = display_curve((folder.given_rig or rig).luminance, folder.root)
        greys = inked.groupby("ink_grey")["condition"].agg(", ".join)
        marked = {name: int(grey) for grey, name in greys.to_dict().items()}
        marked["background"] = settings.stimuli.background_grey
        figures["luminance"] = partial(
            luminance_figure, curve.luminance, marked, assumed=curve.assumed
        )
    return Section({"conditions": table}, figures, values | {"used": used})
