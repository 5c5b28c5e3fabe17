"""What lies under a selection's maps: its picture, where the recording says that it was."""

import functools
import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

import pandas as pd

from eyespy.common.files import composed, folded
from eyespy.common.pictures import SUFFIXES, size_px
from eyespy.common.schemas import NUMBER, TEXT
from eyespy.common.table_files import read_table
from eyespy.pipeline.source import Source
from eyespy.recordings.dataviewer.commands import commands, spelt_path
from eyespy.recordings.dataviewer.screens import Drawing, parse_drawing
from eyespy.report.scene import Layer, Scene
from eyespy.sessions.adopted.screens import without_suffix

_ONE_SCREEN_MS = 100
_MESSAGES = {"recording": TEXT, "time_ms": NUMBER, "text": TEXT}


class Backdrops:
    """``stimuli`` is one picture or a folder. Without it, a recording's are sought beside it."""

    def __init__(self, source: Source, path: Path, stimuli: Path | None) -> None:
        self._source, self._stimuli = source, stimuli
        self._beside = path.parent if isinstance(source.messages, pd.DataFrame) else None
        self._grey = source.study.settings.stimuli.background_grey if source.study else 240
        self._find, self._size_px = functools.cache(self._found), functools.cache(size_px)
        self._unseen: set[str] = set()
        self._mixed: set[str] = set()

    def of(
        self, fixations: pd.DataFrame, shown: set[str | None], screen_px: tuple[int, int], name: str
    ) -> Scene:
        """Return the scene for the fixations of the selection ``name``."""
        stimulus = next(iter(shown)) if len(shown) == 1 else None
        is_one = self._stimuli and self._stimuli.is_file()
        picture = self._stimuli if is_one else self._find(stimulus) if stimulus else None
        scene: Scene | None = Scene.of_picture(picture, screen_px, self._grey)
        if picture is None and self._source.scenes:
            scene = self._source.scenes.shared_by(fixations)
        elif picture and stimulus and (screens := self._screens(fixations, stimulus)):
            common = [each for each in screens[0] if all(each in other for other in screens)]
            files = [
                picture if d.picture == stimulus else self._find(d.picture or "") for d in common
            ]
            layers = (self._layer(d, f, screen_px) for d, f in zip(common, files, strict=True) if f)
            scene = Scene(screen_px, self._grey, tuple(layers)) if picture in files else None
        if scene is None and stimulus:
            self._mixed.add(name)
        elif self._stimuli and stimulus and not (scene and scene.has_picture):
            self._unseen.add(stimulus)
        return scene or Scene(screen_px, self._grey)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._unseen:
            notes.append(
                f"{self._stimuli} has no picture for {len(self._unseen)} stimuli, such as "
                f"'{min(self._unseen)}'."
            )
        if self._mixed:
            notes.append(
                "Selections drawn on a blank screen, since their trials showed different pictures: "
                f"{len(self._mixed)}, such as '{min(self._mixed)}'. Split them with --by."
            )
        return notes

    def _layer(self, drawing: Drawing, file: Path, screen_px: tuple[int, int]) -> Layer:
        left, top, width, height = map(round, drawing.box(self._size_px(file), screen_px))
        return Layer(file, str(file), corner_px=(left, top), size_px=(width or 1, height or 1))

    def _screens(self, fixations: pd.DataFrame, stimulus: str) -> list[list[Drawing]]:
        """Return, for each trial that has messages, its stimulus and what was drawn with it."""
        if not self._drawings:
            return []
        screens = []
        last_ms = fixations.groupby(["recording", "trial"])["end_ms"].max().droplevel("trial")
        for recording, end_ms in last_ms.items():
            drawn = self._drawings.get(recording) or self._drawings.get(None, [])
            if times_ms := [each.time_ms for each in drawn if each.picture == stimulus]:
                at_ms = max((ms for ms in times_ms if ms <= end_ms), default=times_ms[0])
                near = (each for each in drawn if abs(each.time_ms - at_ms) <= _ONE_SCREEN_MS)
                screens.append([each._replace(time_ms=0) for each in near])
        return screens

    @functools.cached_property
    def _drawings(self) -> dict[object, list[Drawing]]:
        """By recording, or under None for the only one."""
        messages, found = self._source.messages, defaultdict(list)
        if isinstance(messages, Path):
            messages = read_table(messages, _MESSAGES) if messages.is_file() else None
        if messages is None:
            return {}
        for position, time_ms, verb, rest in commands(messages.dropna(subset="text"), "IMGLOAD"):
            if drawing := parse_drawing(time_ms, verb, composed(rest)):
                found[messages["recording"][position] if "recording" in messages else None].append(
                    drawing
                )
        return found

    def _found(self, name: str) -> Path | None:
        """Return the one picture whose path ends most like ``name``."""
        if self._stimuli is None:
            is_relative = not PureWindowsPath(name).anchor and name.lower().endswith(SUFFIXES)
            path = self._beside / name if self._beside and is_relative else None
            return path if path and os.path.isfile(path) else None  # noqa: PTH113 (never raises)
        steps = folded(spelt_path(name)).split("/")
        for first in range(len(steps)):
            tail = "/".join(steps[first:])
            if found := self._pictures.get(tail) or self._pictures.get(without_suffix(tail)):
                nearest = [each for each in found if len(each.parts) == len(found[0].parts)]
                return found[0] if len({each.parent for each in nearest}) == 1 else None
        return None

    @functools.cached_property
    def _pictures(self) -> dict[str, list[Path]]:
        """The folder's pictures at any depth, the topmost first, by each ending of their paths."""
        found = defaultdict(list)
        paths = self._stimuli.rglob("[!.]*") if self._stimuli else ()
        for path in sorted(paths, key=lambda each: (len(each.parts), each)):
            for first in range(len(path.parts)) if path.suffix.lower() in SUFFIXES else ():
                tail = folded("/".join(path.parts[first:]))
                found[tail].append(path)
                found[without_suffix(tail)].append(path)
        return found
