"""report.html: one file that needs no network, put together from the sections' words."""

import base64
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

_MACROS = ("notice", "opening", "finding", "methods", "analysis")


@dataclass(frozen=True)
class Words:
    """A section's HTML: the template's own text, and what each of its macros gave."""

    title: str
    body: Markup
    notice: Markup
    """A box at the top of the page."""
    opening: Markup
    """What a reader needs before the findings: who counts, and what the codes mean."""
    finding: Markup
    """List items under Findings."""
    methods: Markup
    """Paragraphs under Methods."""
    analysis: Markup
    """Sentences in the methods' last paragraph."""


def fill(template: Path, title: str, values: Mapping[str, object]) -> Words:
    """Fill in a section's template. ``m`` holds the macros of macros.html."""
    environment = _environment(template.parent)
    macros = environment.get_template("macros.html").module
    filled = environment.get_template(template.name).make_module({**values, "m": macros})
    parts = (getattr(filled, name)() if hasattr(filled, name) else "" for name in _MACROS)
    return Words(title, *(Markup(str(html).strip()) for html in (filled, *parts)))


def page(sections: Sequence[Words], **values: object) -> str:
    """Return the report. Sections with one title share a heading, and an empty one has none."""
    chapters: dict[str, list[Markup]] = {}
    for words in sections:
        if words.body:
            chapters.setdefault(words.title, []).append(words.body)
    parts = {
        name: [html for words in sections if (html := getattr(words, name))] for name in _MACROS
    }
    template = _environment().get_template("report.html")
    return template.render(**values, chapters=chapters, parts=parts)


def _number(value: Any, decimals: int = 0) -> str:
    return "\u2013" if pd.isna(value) else f"{value:z,.{decimals}f}".replace("-", "\u2212")


def _percent(share: Any, decimals: int = 0) -> str:
    return "\u2013" if pd.isna(share) else f"{_number(100 * share, decimals)}%"


def _p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else _number(value, 3)


def _data_url(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


@functools.cache
def _environment(*folders: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "n": _number,
        "percent": _percent,
        "p": _p_value,
        "rows": lambda table: table.to_dict("records"),
        "data_url": _data_url,
        "anchor": lambda title: "-".join(title.lower().replace(",", "").split()),
    }
    environment.tests["known"] = lambda value: not pd.isna(value)
    return environment
