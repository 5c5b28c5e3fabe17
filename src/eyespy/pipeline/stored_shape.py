"""A session's shape as cached tables, so that later steps need not read its recordings again."""

import pandas as pd
from pydantic import BaseModel, ConfigDict

from eyespy.pipeline.cache import Step, Tables
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import SCHEMAS, Session
from eyespy.study.geometry import Geometry
from eyespy.study.keys import SessionKey


class _About(BaseModel):
    model_config = ConfigDict(defer_build=True)

    key: SessionKey
    geometry: Geometry
    has_gaze: bool
    notes: tuple[str, ...]
    dropped_trials: dict[Reason, int]


def shape_tables(session: Session) -> Tables:
    about = _About.model_validate(session, from_attributes=True).model_dump_json()
    return {
        **{f"shape_{name}": getattr(session, name) for name in SCHEMAS},
        "shape_about": pd.DataFrame({"json": [about]}),
        "shape_facts": pd.DataFrame([dict(session.facts)]),
    }


def _about(step: Step) -> _About:
    return _About.model_validate_json(step.table("shape_about")["json"].iloc[0])


def stored_geometry(step: Step) -> Geometry:
    return _about(step).geometry


def stored_shape(step: Step) -> Session:
    """Return the session that ``shape_tables`` described, without its recordings."""
    facts = {str(name): column.iloc[0] for name, column in step.table("shape_facts").items()}
    tables = {name: step.table(f"shape_{name}") for name in SCHEMAS}
    return Session(**dict(_about(step)), **tables, facts=facts)
