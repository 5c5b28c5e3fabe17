"""Charts of gaze span, the cut-off sweep and the pupil."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eyespy.gaze.pupil import PupilResponse
from eyespy.report.style import COLOURS, MARKERS, new_figure, styled

_SPANS = {
    "count_span": "Count span\n(map box / stimulus box)",
    "duration_span": "Duration span\n(map box / stimulus box)",
    "span_ratio": "Span ratio\n(duration / count)",
    "bv1_duration_span": "Duration span\nbefore the first answer",
}


@styled
def span_figure(spans: pd.DataFrame, banner: str = "") -> Figure:
    """Draw ``span_table``: each span by condition and stimulus type, with 95% intervals."""
    spans = spans.fillna({"condition": "all", "stimulus_type": "all"})
    if spans["task"].nunique() > 1:
        spans["condition"] = spans["task"] + ": " + spans["condition"]
    conditions, types = (list(spans[name].unique()) for name in ("condition", "stimulus_type"))
    shown = [name for name in _SPANS if spans["measure"].eq(name).any()] or ["count_span"]
    figure = new_figure(9, 1.7 + 0.3 * len(conditions), banner)
    panels = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, shown, strict=True):
        for index, kind in enumerate(types):
            rows = spans[(spans["measure"] == measure) & (spans["stimulus_type"] == kind)]
            y = np.array([conditions.index(name) for name in rows["condition"]])
            y = y + 0.5 * ((index + 0.5) / len(types) - 0.5)
            colour, label = COLOURS[index % len(COLOURS)], kind if axes is panels[0] else None
            axes.hlines(y, rows["low"], rows["high"], colors=colour, linewidth=1.2)
            axes.plot(
                rows["mean"],
                y,
                MARKERS[index % len(MARKERS)],
                color=colour,
                markersize=4,
                label=label,
            )
        axes.set_title(_SPANS[measure])
        axes.set_xlim(0, 1.08 * axes.get_xlim()[1])
        axes.grid(axis="x", alpha=0.3)
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_yticks(range(len(conditions)), conditions)
    panels[0].set_ylim(max(len(conditions), 1) - 0.5, -0.5)
    if types:
        figure.legend(loc="outside lower center", ncols=min(len(types), 6))
    return figure


@styled
def sweep_figure(sweep: pd.DataFrame, cutoff: float, banner: str = "") -> Figure:
    """Draw ``sweep_table``: the span ratio, and its correlation with identification, by cut-off."""
    figure = new_figure(9, 3.2, banner)
    ratio, correlation = figure.subplots(1, 2, sharex=True)
    sweep = sweep.astype(float)
    ratio.plot(sweep["cutoff"], sweep["span_ratio"], "o-", markersize=4)
    ratio.set(title="Span ratio (geometric mean)", ylabel="Duration span / count span")
    correlation.fill_between(sweep["cutoff"], sweep["low"], sweep["high"], alpha=0.2, linewidth=0)
    correlation.plot(sweep["cutoff"], sweep["r"], "o-", markersize=4)
    correlation.axhline(0, color="0.5", linewidth=0.8)
    correlation.set(
        title="Span ratio against identification rate",
        ylabel="r over stimuli, with 95% interval",
        ylim=(-1, 1),
    )
    for axes in (ratio, correlation):
        axes.axvline(cutoff, color="0.4", linestyle=":", label="the study's cut-off")
        axes.set_xlabel("Cut-off (share of the peak)")
    ratio.legend()
    return figure


@styled
def pupil_figure(response: PupilResponse, banner: str = "") -> Figure:
    """Draw the plain course after the stimulus, then around each answer."""
    figure = new_figure(3.6 + 2.2 * len(response.tests), 3.4, banner)
    widths = [1.6] + [1] * len(response.tests)
    light, *panels = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    for condition, rows in response.light.fillna({"condition": "all"}).groupby(
        "condition", sort=False
    ):
        light.plot(rows["time_ms"] / 1000, rows["change_pct"], label=condition, linewidth=1.2)
    light.set(title="After the stimulus", xlabel="Time from the stimulus (s)")
    light.set_ylabel("Pupil change from baseline (%)")
    if len(response.light):
        figure.legend(loc="outside lower left", ncols=7, fontsize=8, handlelength=1.2)
    for axes, test in zip(panels, response.tests.itertuples(), strict=True):
        rows = response.curves[response.curves["effect"] == test.effect]
        lapse_s = rows["lapse_ms"] / 1000
        window = axes.axvspan(test.from_ms / 1000, test.to_ms / 1000, color="0.92", zorder=0)
        band = axes.fill_between(lapse_s, rows["low"], rows["high"], color="0.3", alpha=0.25, lw=0)
        axes.plot(lapse_s, rows["change_pct"], color="black")
        heading = test.effect.capitalize().replace(" against repeated answer", " minus repeated")
        axes.set_title(heading)
        axes.set_xlabel("Time from the answer (s)")
        if axes is panels[0]:
            keys = ["averaged in the table", "95% interval"]
            figure.legend([window, band], keys, loc="outside lower right", ncols=2, fontsize=8)
        else:
            axes.sharey(panels[0])
    for axes in (light, *panels):
        axes.axhline(0, color="0.5", linewidth=0.8)
        axes.axvline(0, color="0.5", linewidth=0.8, linestyle=":")
    return figure
