"""Whether a session's copies of its pictures are the ones that it showed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from eyespy.common.digests import Digests
from eyespy.common.wording import how_many
from eyespy.sessions.readers import Header
from eyespy.sessions.shape import Session
from eyespy.study.folder import Study
from eyespy.study.records import IMAGES


def changed_pictures(
    study: Study, folder: Path, header: Header, digests: Digests
) -> dict[str, str | None]:
    """Return each changed copy with the one in stimuli/, if that is as shown; paths from the study.

    Pictures matter only as the backdrop of gaze.
    """

    def differs(path: Path, shown: str) -> bool | None:
        with suppress(OSError):
            return digests.of(path) != shown
        return None

    copies = folder / IMAGES
    home = copies.relative_to(study.root).as_posix()
    return {
        f"{home}/{name}": f"stimuli/{name}"
        if differs(study.stimuli / name, shown) is False
        else None
        for name, shown in (header.picture_digests.items() if header.has_gaze else ())
        if differs(copies / name, shown)
    }


def with_shown_pictures(session: Session, changed: Mapping[str, str | None]) -> Session:
    """Apply `changed_pictures`, and note it."""
    if not changed:
        return session

    def shown(table: pd.DataFrame) -> pd.DataFrame:
        images = table["image"].map(lambda path: changed.get(path, path), "ignore")
        return table.assign(image=images.astype("str"))

    lost = [path for path, spare in changed.items() if not spare]
    outcome = f"{len(lost)} left out" if lost else "those in stimuli/ stand in"
    note = (
        f"{how_many(len(changed), 'picture')} changed since the session, such as "
        f"{min(lost or changed)}: {outcome}. Restore the originals from a backup."
    )
    screens = shown(session.screens[~session.screens["image"].isin(lost)])
    return replace(
        session,
        trials=shown(session.trials),
        screens=screens.reset_index(drop=True),
        notes=(*session.notes, note),
    )
