"""report.html: one file that needs no network, and its figures as PNG files."""

import base64
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from scipy import special

from eyespy.common.files import write_text
from eyespy.report.content import Content
from eyespy.report.figures import draw_figures, pair_name
from eyespy.report.gallery import cards
from eyespy.study import geometry


def write_report(content: Content, path: Path, figures: Path, drawn_before: Path) -> None:
    """Write the page to ``path``, and each of its figures into the folder ``figures``.

    ``drawn_before`` is a folder in which unchanged figures are kept between runs.
    """
    with ThreadPoolExecutor(1) as beside:
        gallery = beside.submit(cards, content)
        drawn = draw_figures(content, drawn_before)
    figures.mkdir()
    for name, png in drawn.items():
        (figures / f"{name}.png").write_bytes(png)
    page = _environment().get_template("report.html")
    text = page.render(
        c=content,
        t=content.tables,
        s=content.settings,
        rig=content.rig,
        figures=drawn,
        pairs=[
            (pair, pair_name(pair))
            for pair in sorted(content.pairs, key=lambda pair: not pair.significant)
        ],
        cards=gallery.result(),
        audit=_audit(content.tables["sessions"]),
        stimulus_px=geometry.size_px(content.rig.screen, content.settings.stimuli.size_deg),
    )
    write_text(path, text)


def _audit(sessions: pd.DataFrame) -> dict[str, float] | None:
    """The recogniser's errors in the random sample that a person checked, with a 95% bound."""
    if "n_audited" not in sessions or not (n := int(sessions["n_audited"].sum())):
        return None
    wrong = int(sessions["n_audited_wrong"].sum())
    bound = special.betaincinv(wrong + 1, n - wrong, 0.95) if wrong < n else 1
    return {"n": n, "wrong": wrong, "percent": 100 * wrong / n, "bound": 100 * float(bound)}


def _number(value: Any, decimals: int = 0) -> str:
    return "\u2013" if pd.isna(value) else f"{value:z,.{decimals}f}".replace("-", "\u2212")


def _p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else _number(value, 3)


def _rows(table: pd.DataFrame, **equal: object) -> list[dict[str, Any]]:
    for column, value in equal.items():
        table = table[table[column] == value]
    return list(table.to_dict("records"))


def _data_url(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("eyespy.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"n": _number, "p": _p_value, "rows": _rows, "data_url": _data_url}
    environment.tests["known"] = lambda value: not pd.isna(value)
    return environment
