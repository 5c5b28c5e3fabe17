"""One row of a trial list, worked out into its timeline on this rig."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath

from PIL import Image, ImageColor, ImageDraw
from pydantic import ValidationError

from eyespy.common.errors import InputError, spelling_hint
from eyespy.stimuli.contrast import plain_ink_grey
from eyespy.stimuli.layout import calibrated_px
from eyespy.stimuli.mnist.bitmaps import Size
from eyespy.stimuli.own.areas import boxes_within, moved, word_areas
from eyespy.stimuli.own.media import Media
from eyespy.stimuli.own.rows import Row, setting_place
from eyespy.stimuli.render import Look, blurred, faded
from eyespy.stimuli.text import TextStyle, render_text
from eyespy.study.folder import Study
from eyespy.study.geometry import place_px, size_px
from eyespy.study.settings.base import plain_words
from eyespy.study.settings.filling import cell, columns_in, fill
from eyespy.study.settings.shows import NO_AREA, WORD_AREAS, Show
from eyespy.study.settings.tasks import Listen, TaskTable, Verbal
from eyespy.study.timeline import PRACTICE, Area, Box, Played, Shown, Timeline, Trial, Window

_CROSS_DEG, _FONT_DEG, _TONE_MS = 0.6, 0.8, 100


def scores_areas(windows: Iterable[Window]) -> bool:
    """Tell whether running speech has only the areas' texts to be scored against."""
    return any(window.every_word and not window.expect for window in windows)


class Resolver:
    def __init__(self, study: Study, task: str, media: Media, look: Look) -> None:
        self._look = look
        self._study, self._task, self._media = study, task, media
        self._table, self._screen = study.settings.task[task], study.rig.screen
        self._texts: dict[tuple[str, TextStyle], tuple[str, Size, list[tuple[str, Box]]]] = {}

    def trial(self, number: int, row: Row) -> Trial:
        with self._blaming(row):
            table = self._table.filled(row.cells)
        windows = []
        for at, listen in enumerate(self._table.listen):
            with self._blaming(row, "listen", at):
                windows.append(self._window(listen.filled(row.cells), table))
                if at and windows[at].opens_ms <= windows[at - 1].opens_ms:
                    raise ValueError(
                        "each answer's window must open after the one before, or both would take "
                        "the same word. Give each its own window_ms, or use every_word = true."
                    )
        shown, played = self._items(row, table, scores_areas(windows))
        areas = [area for item in shown for area in item.areas]
        with self._blaming(row, "expect"):
            expect = _expected(table, areas)
        with self._blaming(row, "start_at_area" if table.start_at_area else "start_at_deg"):
            start_px = self._dot(table, areas)
        with self._blaming(row, "item"):
            stimulus = self._stimulus(row, number)
        last_ms = max((window.closes_ms for window in windows), default=0)
        usual = Verbal()
        timeline = Timeline(
            show=tuple(shown),
            play=tuple(played),
            listen=tuple(windows),
            start=table.start,
            start_px=start_px,
            baseline_ms=table.baseline_ms,
            end=table.end,
            timeout_ms=table.timeout_ms,
            pause_ms=table.pause_ms,
            listen_on_ms=table.listen_on_ms,
            audio_tail_ms=max(last_ms - table.timeout_ms, 0),
            keys={key: answer for answer, key in table.keys.items()},
            expect=expect,
            error_tone=(usual.error_hz, usual.error_ms) if table.error_sound else None,
            feedback=table.feedback == "always" or table.feedback == row.block == PRACTICE,
            blank_ms=table.blank_ms,
        )
        spoken = next((w.expect for w in windows if not w.every_word), None)
        return Trial(
            row=number,
            block=row.block,
            stimulus=stimulus,
            label=spoken or expect or cell(row.cells, "label") or None,
            condition=cell(row.cells, "condition") or None,
            variables=row.cells,
            timeline=timeline,
        )

    @contextmanager
    def _blaming(self, row: Row, *location: str | int) -> Iterator[None]:
        """Turn a fault into a message with both its places: the row and the setting."""
        try:
            yield
        except ValidationError as faults:
            fault = faults.errors()[0]
            place = setting_place(self._study, self._task, *location, *fault["loc"])
            problem = (
                "the cell is empty; fill it in." if fault["input"] == "" else plain_words(fault)
            )
            raise InputError(f"{row} ({place}): {problem}") from None
        except ValueError as fault:
            place = setting_place(self._study, self._task, *location)
            raise InputError(f"{row} ({place}): {fault}") from None

    def _items(self, row: Row, table: TaskTable, is_told: bool) -> tuple[list[Shown], list[Played]]:
        shown, played = [], []
        numbers: Counter[str] = Counter()
        for at, pattern in enumerate(self._table.show):
            numbers[pattern.kind] += 1
            if _is_left_out(pattern, row):
                continue
            with self._blaming(row, "show", at):
                show = pattern.filled(row.cells)
                if show.from_ms >= table.timeout_ms:
                    raise ValueError(_too_late("start at", show.from_ms, table))
                if show.sound or show.tone_hz:
                    played.append(self._played(show, table))
                else:
                    number = numbers[show.kind]
                    usual_area = f"{show.kind}{number if number > 1 else ''}"
                    shown.append(self._shown(show, usual_area, is_told))
        if not (shown or played) and self._table.show:
            raise InputError(f"{row}: this trial would show nothing. Fill it in, or remove it.")
        return shown, played

    def _played(self, show: Show, table: TaskTable) -> Played:
        if not show.sound:
            to_ms = show.from_ms + _TONE_MS if show.to_ms is None else show.to_ms
            return Played(tone_hz=show.tone_hz, from_ms=show.from_ms, to_ms=to_ms)
        name, length_ms = self._media.sound(show.sound)
        if show.to_ms is None and show.from_ms + length_ms > table.timeout_ms:
            raise ValueError(_too_late("play until", show.from_ms + length_ms, table))
        return Played(sound=name, from_ms=show.from_ms, to_ms=show.to_ms)

    def _shown(self, show: Show, usual_area: str, is_told: bool) -> Shown:
        words: list[tuple[str, Box]] = []
        within: list[tuple[str, Box]] = []
        if show.image:
            side_px = self._px(show.size_deg) if show.size_deg else None
            image, size, own_size = self._media.picture(show.image, side_px, self._in_condition)
            within = boxes_within(show, own_size, size)
            # Running speech is scored against the areas' texts, and nobody says a file's name.
            text = "" if is_told else PureWindowsPath(show.image).stem
        elif show.text:
            image, size, words = self._text(show.text, show)
            text = " ".join(word for word, _ in words)
        else:
            cross = _cross(self._px(show.size_deg or _CROSS_DEG), self._colour(show))
            image, size, text, usual_area = self._media.keep(cross), cross.size, "", NO_AREA
        box = self._placed(size, show.at_deg)
        # Gaze is measured from the onset, so it would never be found on a mask or a prime.
        is_gone = show.to_ms is not None and show.to_ms <= 0
        name = show.area or (NO_AREA if is_gone or show.areas_px else usual_area)
        if name == WORD_AREAS:
            areas = word_areas(words, box, show.target_word)
        elif name == NO_AREA:
            areas = []
        else:
            areas = [Area(name=name, box_px=box, text=show.area_text or text or None)]
        areas += [Area(name=called, box_px=moved(inner, box)) for called, inner in within]
        return Shown(
            box_px=box, image=image, from_ms=show.from_ms, to_ms=show.to_ms, areas=tuple(areas)
        )

    def _in_condition(self, picture: Image.Image) -> Image.Image:
        style = self._study.settings.stimuli
        if self._look.smoothed:
            picture = blurred(picture, size_px(self._screen, style.disk_radius_deg))
        return faded(picture, self._look.ink_grey, style.background_grey)

    def _text(self, text: str, show: Show) -> tuple[str, Size, list[tuple[str, Box]]]:
        style = TextStyle(
            face=self._media.face(show.font),
            size_px=self._px(show.size_deg or _FONT_DEG),
            colour=self._colour(show),
            width_px=self._px(show.width_deg) if show.width_deg else calibrated_px(self._study)[0],
            align=show.align or ("margin" if show.width_deg else "centre"),
            fill_width=bool(show.width_deg),
            line_spacing=show.line_spacing,
            word_spacing=show.word_spacing,
            outline=show.outline,
        )
        if (text, style) not in self._texts:
            image, words = render_text(text, style)
            self._placed(image.size, show.at_deg)
            image = faded(image, self._look.ink_grey, self._study.settings.stimuli.background_grey)
            self._texts[text, style] = self._media.keep(image), image.size, words
        return self._texts[text, style]

    def _colour(self, show: Show) -> str:
        background = self._study.settings.stimuli.background_grey
        if show.colour and ImageColor.getrgb(show.colour) == (background,) * 3 and not show.outline:
            raise ValueError(f"{show.colour} is the background's grey. Change one of them.")
        grey = plain_ink_grey(background)
        return show.colour or f"rgb({grey},{grey},{grey})"

    def _px(self, size_deg: float) -> int:
        side_px = size_px(self._screen, size_deg)
        if not 4 <= side_px <= max(self._screen.width_px, self._screen.height_px):
            raise ValueError(
                f"{size_deg:g} degrees are {side_px} px on this rig, which is under 4 px or more "
                "than the screen. Correct the size, or the screen in rig.toml."
            )
        return side_px

    def _placed(self, size: Size, at_deg: tuple[float, float]) -> Box:
        (x, y), (width, height), screen = place_px(self._screen, *at_deg), size, self._screen
        left, top = x - width // 2, y - height // 2
        if min(left, top) < 0 or left + width > screen.width_px or top + height > screen.height_px:
            raise ValueError(
                f"it takes {width} x {height} px around ({x}, {y}), and so leaves the screen of "
                f"{screen.width_px} x {screen.height_px} px. Nothing is cropped or shrunk unasked: "
                "give a smaller size_deg, or an at_deg nearer the centre."
            )
        return left, top, width, height

    def _dot(self, table: TaskTable, areas: list[Area]) -> tuple[int, int] | None:
        if table.start_at_area:
            if table.start_at_area > len(areas):
                raise ValueError(f"this trial has {len(areas)} areas. Name one of them.")
            left, top, width, height = areas[table.start_at_area - 1].box_px
            return left + width // 2, top + height // 2
        left, top, _, _ = self._placed((1, 1), table.start_at_deg)
        return None if table.start_at_deg == (0, 0) else (left, top)

    def _window(self, listen: Listen, table: TaskTable) -> Window:
        opens_ms, closes_ms = listen.window_ms or (0, table.timeout_ms)
        if opens_ms >= table.timeout_ms:
            raise ValueError(_too_late("open at", opens_ms, table))
        return Window(
            opens_ms=opens_ms,
            closes_ms=closes_ms,
            expect=(listen.expect or "").strip() or None,
            every_word=listen.every_word,
        )

    def _stimulus(self, row: Row, number: int) -> str:
        """Name the trial's item; without an item column, by the first thing that its row shows."""
        if self._table.item and (name := cell(row.cells, self._table.item)):
            return name
        if self._table.item and row.block != PRACTICE and cell(row.cells, "filler") != "yes":
            raise ValueError("the cell is empty; give the item a name.")
        shows = sorted(self._table.show, key=lambda show: show.to_ms == 0)  # A prime comes last.
        columns = (c for show in shows for c in columns_in(getattr(show, show.kind)))
        names = filter(None, (cell(row.cells, column) for column in ("item", "stimulus", *columns)))
        return " ".join(next(names, f"row {number}").split())


def _too_late(verb: str, at_ms: float, table: TaskTable) -> str:
    return (
        f"it would {verb} {at_ms:.0f} ms, but the trial "
        f"ends at timeout_ms = {table.timeout_ms:g}. Raise timeout_ms, or make it sooner."
    )


def _is_left_out(show: Show, row: Row) -> bool:
    """An empty cell, or cross = false, means that this trial goes without the item."""
    value = getattr(show, show.kind)
    if show.text:
        return not fill(value, row.cells).strip()
    unwanted = ("", "false", "no", "0") if show.cross else ("",)
    return any(cell(row.cells, column).lower() in unwanted for column in columns_in(value))


def _cross(side_px: int, colour: str) -> Image.Image:
    image = Image.new("RGBA", (side_px, side_px))
    edge = (side_px - max(side_px // 8, 1)) // 2
    far, end = side_px - 1 - edge, side_px - 1
    for bar in ((edge, 0, far, end), (0, edge, end, far)):
        ImageDraw.Draw(image).rectangle(bar, colour)
    return image


def _expected(table: TaskTable, areas: list[Area]) -> str | None:
    """Return the right key or click as the run-time names it. A key may stand for its answer."""
    if not table.expect:
        return None
    answers = {key: answer for answer, key in table.keys.items()}
    answers |= {area.name.casefold(): area.name for area in areas if "click" in table.end}
    answers |= {answer.casefold(): answer for answer in table.keys}
    if not answers:
        raise ValueError("this is the right key or click. Put a spoken answer under [[listen]].")
    if table.expect.casefold() not in answers:
        hint = spelling_hint(table.expect, answers.values())
        raise ValueError(f"no key or click gives the answer {table.expect!r}. {hint}")
    return answers[table.expect.casefold()]
