"""Text as an image, with a box for each word that holds all of its ink.

Words are shaped one by one, since no script joins letters across a space. So each word's ink is
known exactly, and the boxes are drawn between the words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from PIL import Image, ImageFilter

from eyespy.common.errors import InputError
from eyespy.common.files import composed
from eyespy.stimuli.fonts import Face, face_for, lacking, usual_face
from eyespy.stimuli.ink import Ink, ink_of, reads_from_right
from eyespy.study.timeline import Box

_HAN_AND_KANA = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED = f"[{_HAN_AND_KANA}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
"""Scripts without spaces between words: those and Thai, Lao, Burmese and Khmer."""
_OPENING = "(\u201c\u2018\u3008\u300a\u300c\u300e\u3010\uff08"
_CHARACTER_BORDER = re.compile(
    rf"(?<=[^{_OPENING}])(?=[{_HAN_AND_KANA}{_OPENING}])|(?<=[{_HAN_AND_KANA}])(?=\w)"
)
_PUNCTUATION = ".,;:!?()[]\"'\u00ab\u00bb\u201c\u201d\u060c\u061b\u061f"
_SPACES = re.compile(r"[^\S\xa0\u202f]+")
"""A no-break space keeps two words in one box."""
_MIDDLE_EM = 0.33
"""The middle of a line of print lies about this far above its baseline."""


@dataclass(frozen=True)
class TextStyle:
    face: Face
    size_px: int
    """The font's size, its em."""
    colour: str
    width_px: int
    """Lines wrap at this width."""
    align: Literal["centre", "left", "right", "margin"] = "centre"
    """margin: left, or right for a paragraph that is read from the right."""
    fill_width: bool = False
    """The image keeps ``width_px`` even if no line is so long."""
    line_spacing: float = 2
    word_spacing: float = 1
    outline: str | None = None


class Typeset(NamedTuple):
    image: Image.Image
    words: list[tuple[str, Box]]
    """In reading order. The boxes of a line touch, and so do successive lines."""


class _Word(NamedTuple):
    text: str
    spaced: bool
    """A space stands before it."""
    ink: Ink
    against: bool
    """It runs against the direction of its paragraph."""


def render_text(text: str, style: TextStyle) -> Typeset:
    """Set ``text`` in lines, or raise ValueError with the reason that it cannot be."""
    text = composed(text).strip()
    _require_letters(text, style.face)
    space_px = round(ink_of(" ", style.face, style.size_px, False).width * style.word_spacing)
    lines: list[tuple[list[_Word], bool]] = []
    for paragraph in text.splitlines():
        from_right = bool(reads_from_right(paragraph))
        words = _shaped(_split(paragraph, text), style, from_right)
        lines += [(line, from_right) for line in _wrapped(words, space_px, style.width_px)]
    lengths = [_length(line, space_px) for line, _ in lines]
    width_px = style.width_px if style.fill_width else max(lengths, default=0)
    pitch_px, baseline_px = _band([word for line, _ in lines for word in line], style, len(lines))
    margin_px = max(space_px // 2, 1)
    mask = Image.new("L", (width_px + 2 * margin_px, pitch_px * len(lines)))
    boxes = []
    for number, ((line, from_right), length) in enumerate(zip(lines, lengths, strict=True)):
        share = {"left": 0, "centre": 0.5, "right": 1, "margin": from_right}[style.align]
        start = margin_px + int((width_px - length) * share)
        lefts = _lefts(line, from_right, start, space_px)
        top = number * pitch_px
        for left, word in zip(lefts, line, strict=True):
            mask.paste(word.ink.mask, (left + word.ink.left, top + baseline_px + word.ink.top))
        sides = _sides(line, lefts, start - margin_px, start + length + margin_px)
        boxes += [
            (line[at].text, (first, top, last - first, pitch_px))
            for at, (first, last) in sorted(sides.items())
        ]
    image = Image.new("RGBA", mask.size, style.colour)
    image.putalpha(mask)
    if style.outline:
        rim = Image.new("RGBA", mask.size, style.outline)
        rim.putalpha(mask.filter(ImageFilter.MaxFilter(2 * max(style.size_px // 16, 1) + 1)))
        image = Image.alpha_composite(rim, image)
    return Typeset(image, boxes)


def render_slide(text: str, width_px: int, letter_px: int, ink_grey: int) -> Image.Image:
    """Return centred lines of instruction, in any installed font that has their letters."""
    face = usual_face()
    if lacking(face, text) and (found := face_for(frozenset(text))):
        face = found[1]
    colour = f"rgb({ink_grey},{ink_grey},{ink_grey})"
    try:
        return render_text(text, TextStyle(face, letter_px, colour, width_px, line_spacing=1.7))[0]
    except ValueError as fault:
        raise InputError(f"study.toml: the text {text[:40]!r} cannot be shown: {fault}") from None


def _require_letters(text: str, face: Face) -> None:
    if absent := lacking(face, text):
        other = face_for(frozenset(text))
        remedy = f'font = "{other[0]}" has it.' if other else "No installed font has all the text."
        raise ValueError(
            f"the font {face.path.stem} has no {absent[0]!r} (U+{ord(absent[0]):04X}). {remedy}"
        )


def _split(paragraph: str, text: str) -> list[tuple[str, bool]]:
    """Return each word, and whether a space stands before it.

    In a script without spaces, words are marked by | or by spaces; else each character is one.
    """
    unspaced = re.search(_UNSPACED, text)
    marked = "|" in text or re.search(f"{_UNSPACED} {_UNSPACED}", text)
    words = []
    for chunk in _SPACES.split(paragraph):
        parts = [chunk]
        if unspaced:
            parts = chunk.split("|") if marked else _CHARACTER_BORDER.split(chunk)
        words += [(part, at == 0) for at, part in enumerate(filter(None, parts))]
    return words


def _against(words: Sequence[str], from_right: bool) -> list[bool]:
    """Tell which words run against the paragraph, by Unicode's rules applied to whole words.

    A number goes with the word before it, and bare punctuation only with two that agree.
    """
    known: list[bool | None] = []
    before = False
    for word in words:
        if (direction := reads_from_right(word)) is not None:
            before = direction != from_right
        known.append(before if any(map(str.isalnum, word)) else None)
    return [
        all(next((k for k in side if k is not None), False) for side in (known[at::-1], known[at:]))
        for at in range(len(words))
    ]


def _shaped(
    words: Sequence[tuple[str, bool]], style: TextStyle, from_right: bool
) -> Iterator[list[_Word]]:
    """Yield the pieces of each word.

    Punctuation around a foreign phrase runs the paragraph's way, so it may land at the phrase's
    far end. It is a piece without text, and lies in the box of the word that it touches.
    """
    against = [False, *_against([text for text, _ in words], from_right), False]
    for at, (text, spaced) in enumerate(words, 1):
        core = text.lstrip(_PUNCTUATION) if against[at] > against[at - 1] else text
        before = text.removesuffix(core)
        core = core.rstrip(_PUNCTUATION) if against[at] > against[at + 1] else core
        after = text.removeprefix(before + core)
        ink = ink_of(core, style.face, style.size_px, from_right != against[at])
        pieces = [_Word(text, spaced and not before, ink, against[at])]
        if before:
            pieces.insert(
                0, _Word("", spaced, ink_of(before, style.face, style.size_px, from_right), False)
            )
        if after:
            pieces.append(
                _Word("", False, ink_of(after, style.face, style.size_px, from_right), False)
            )
        yield pieces


def _length(line: Sequence[_Word], space_px: int) -> int:
    return sum(word.ink.width for word in line) + space_px * sum(word.spaced for word in line[1:])


def _wrapped(words: Iterable[list[_Word]], space_px: int, width_px: int) -> list[list[_Word]]:
    lines: list[list[_Word]] = [[]]
    for pieces in words:
        if (length := _length(pieces, 0)) > width_px:
            raise ValueError(
                f"{''.join(piece.text for piece in pieces)[:40]!r} is {length} px wide and a line "
                f"has {width_px} px. Text is never cropped or shrunk, so lower size_deg or raise "
                "width_deg."
            )
        if _length([*lines[-1], *pieces], space_px) > width_px:
            lines.append([])
        lines[-1] += pieces
    return lines


def _band(words: Sequence[_Word], style: TextStyle, n_lines: int) -> tuple[int, int]:
    """Return a line's height and its baseline's place in it, such that it holds all the ink."""
    above = max((-word.ink.top for word in words), default=0)
    below = max((word.ink.top + word.ink.mask.height for word in words), default=0)
    pitch_px, middle_px = (
        round(style.line_spacing * style.size_px),
        round(_MIDDLE_EM * style.size_px),
    )
    if n_lines == 1:
        pitch_px = max(pitch_px, 2 * (above - middle_px), 2 * (below + middle_px))
    if above + below > pitch_px:
        needed = (above + below) / style.size_px + 0.05
        raise ValueError(f"its lines would touch. Raise line_spacing to {needed:.1f}.")
    return pitch_px, min(max(pitch_px // 2 + middle_px, above), pitch_px - below)


def _lefts(line: Sequence[_Word], from_right: bool, start: int, space_px: int) -> list[int]:
    """Return the left edge of each word of a line, in reading order."""
    lefts, x = [0] * len(line), 0
    for against, group in groupby(range(len(line)), lambda at: line[at].against):
        run = list(group)
        gaps = [space_px * (at > 0 and line[at].spaced) for at in run]
        if against:
            run, gaps = run[::-1], [gaps[0], *gaps[:0:-1]]
        for at, gap in zip(run, gaps, strict=True):
            lefts[at] = x + gap
            x += gap + line[at].ink.width
    mirrored = [x - left - word.ink.width for left, word in zip(lefts, line, strict=True)]
    return [start + left for left in (mirrored if from_right else lefts)]


def _sides(
    line: Sequence[_Word], lefts: Sequence[int], first: int, last: int
) -> dict[int, tuple[int, int]]:
    """Return the left and right of each word's box, by its place in the line.

    Boxes meet in the middle of the space between two words.
    """
    spans = {at: (lefts[at], lefts[at] + word.ink.width) for at, word in enumerate(line)}
    for mark in [spans.pop(at) for at, word in enumerate(line) if not word.text]:
        at = next(at for at, span in spans.items() if span[0] in mark or span[1] in mark)
        spans[at] = min(*mark, *spans[at]), max(*mark, *spans[at])
    across = sorted(spans, key=spans.__getitem__)
    between = [(spans[one][1] + spans[other][0]) // 2 for one, other in pairwise(across)]
    return dict(zip(across, pairwise([first, *between, last]), strict=False))
