"""What every report must be: no section is empty, and no method is told that did not run."""

import re

import pandas as pd

from tests.pipeline.test_sections import words


def assert_tells_only_what_ran(study):
    page = (study / "results/report.html").read_text(encoding="utf-8")
    page = re.sub(r"(?s)<style>.*?</style>", "", page)
    empty = r"</h2>\s*<h2|</h3>\s*<h[23]|<(tbody|ul|p|li|div)( [^>]*)?>\s*</\1>"
    assert not (found := re.search(empty, page)), page[found.start() - 80 : found.end()]
    assert not re.search(r"\b(nan|None|NaN)\b|<NA>|\u2013 (ms|%)", words(study))

    def has(name, column):
        path = study / "results" / f"{name}.csv"
        return path.exists() and bool(pd.read_csv(path).reindex(columns=[column])[column].count())

    has_gaze, has_voice = has("fixations", "x_px"), has("voice_onsets", "median_ms")
    ran = {
        "Mixed models": has("models", "estimate"),
        "random slopes": has("models", "p_corrected"),
        "Holm's method": has("models", "p_corrected") or has("paired_maps", "p"),
        "Korn and Graubard": has("percent_correct", "low") or has("first_answers", "low"),
        "cluster-mass test": "over time" in words(study),
        "foretold": has("foretelling", "p"),
        "Fixations came": has_gaze,
        "calibration": has_gaze,
        "Heat maps used": "duration map" in page,
        "Areas were measured": has("area_means", "dwell_ms"),
        "eye-voice span": has("words", "onset_span_ms"),
        "Pupil size had": has("pupil_curves", "time_ms"),
        "timed automatically": has_voice,
        "microphone": has_voice,
        "was not scored": has_voice and not has("words", "match"),
    }
    methods = words(study).rpartition("Methods")[2]
    assert [method for method, did in ran.items() if method in methods and not did] == []
    assert ran["Mixed models"] == ("Mixed models" in methods) == ('id="comparisons"' in page)
