"""Draw the pictures of the naming and visual-world templates: python stimuli/draw_pictures.py

Their names come in pairs that begin alike. Each is drawn on a grid of 100 x 100, y downwards.
"""

import math

from PIL import Image, ImageDraw

from eyespy.stimuli.new_study import PICTURES

SIDE_PX, UNIT_PX = 400, 12
INK, WHITE, GREY, DARK = "#222222", "#ffffff", "#b9bec4", "#555b63"
RED, YELLOW, GREEN, BLUE = "#d9483b", "#f7cf3e", "#4fa647", "#3f7fc9"
SKY, BROWN, TAN, CREAM = "#bfe3f7", "#8a5a33", "#dcb077", "#f6eed8"


class Pen:
    def __init__(self):
        self.image = Image.new("RGBA", (100 * UNIT_PX, 100 * UNIT_PX))
        self.draw = ImageDraw.Draw(self.image)

    def line(self, *points, colour=INK, width=1.5):
        scaled = [(x * UNIT_PX, y * UNIT_PX) for x, y in points]
        self.draw.line(scaled, colour, round(width * UNIT_PX))
        for point in scaled:
            self.draw.circle(point, width * UNIT_PX / 2, colour)

    def shape(self, fill, *outlines):
        """Fill several outlines as one shape, with a line only around the whole."""
        for points in outlines:
            self.line(*points, points[0], width=3)
        for points in outlines:
            self.draw.polygon([(x * UNIT_PX, y * UNIT_PX) for x, y in points], fill)


def oval(x, y, across, down=None):
    return [around(x, y, across, turn / 72, down) for turn in range(72)]


def around(x, y, radius, turn, down=None):
    """Return the point on a circle, clockwise from its top."""
    angle = math.tau * turn
    return x + radius * math.sin(angle), y - (down or radius) * math.cos(angle)


def rect(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def path(text):
    return [tuple(map(float, point.split(","))) for point in text.split()]


def rounded(text):
    """Return an outline with its corners cut, by Chaikin's rule."""
    points = path(text)
    for _ in range(3):
        points = [
            (x + share * (u - x), y + share * (v - y))
            for (x, y), (u, v) in zip(points, [*points[1:], points[0]], strict=True)
            for share in (0.25, 0.75)
        ]
    return points


def clock(pen):
    pen.shape(RED, oval(50, 50, 44))
    pen.shape(WHITE, oval(50, 50, 36))
    for hour in range(12):
        pen.line(around(50, 50, 33, hour / 12), around(50, 50, 29 if hour % 3 else 26, hour / 12))
    pen.line(around(50, 50, 17, 0.84), (50, 50), around(50, 50, 25, 0.16), width=3)


def cloud(pen):
    puffs = oval(22, 58, 16), oval(42, 42, 20), oval(65, 46, 16), oval(80, 60, 14)
    pen.shape(SKY, *puffs, rect(22, 55, 80, 74))


def candle(pen):
    pen.shape(YELLOW, rounded("50,2 50,2 62,24 50,33 38,24"))
    pen.shape(GREY, oval(50, 87, 30, 7))
    pen.shape(RED, rect(41, 37, 59, 87))
    pen.shape(CREAM, path("41,37 59,37 59,44 55,44 54,54 51,54 50,44 41,47"))
    pen.line((50, 36), (50, 24))


def camera(pen):
    pen.shape(RED, rect(15, 25, 25, 31))
    pen.shape(GREY, rect(7, 31, 93, 81), path("33,31 39,19 61,19 67,31"))
    pen.shape(WHITE, rect(76, 37, 87, 44))
    for fill, radius in ((WHITE, 20), (SKY, 13)):
        pen.shape(fill, oval(50, 56, radius))
    pen.line((45, 52), (47, 50), colour=WHITE, width=3)


def boat(pen):
    pen.shape(WHITE, path("54,10 86,60 54,60"))
    pen.shape(YELLOW, path("46,20 46,60 18,60"))
    pen.line((50, 6), (50, 68), width=2.5)
    pen.shape(RED, path("7,68 93,68 77,86 23,86"))
    pen.line(*[(x, 91 + 2 * math.sin(x / 2.5)) for x in range(6, 95)], colour=BLUE, width=3)


def bone(pen):
    knobs = oval(16, 64, 10), oval(26, 78, 10), oval(74, 22, 10), oval(84, 36, 10)
    pen.shape(CREAM, *knobs, path("17,65 75,24 83,35 25,76"))


def tree(pen):
    pen.shape(BROWN, path("44,55 56,55 57,86 64,94 36,94 43,86"))
    leaves = oval(29, 47, 17), oval(71, 47, 17), oval(37, 27, 16), oval(61, 24, 18)
    pen.shape(GREEN, *leaves, oval(50, 48, 18))


def train(pen):
    pen.shape(WHITE, oval(30, 16, 6), oval(40, 11, 7), oval(50, 11, 5))
    pen.shape(DARK, path("18,27 32,27 29,46 21,46"))
    pen.shape(DARK, path("4,80 14,66 20,66 20,80"))
    pen.shape(GREEN, rect(13, 45, 62, 70), oval(45, 45, 6))
    pen.shape(RED, rect(61, 29, 90, 70), rect(57, 25, 94, 30))
    pen.shape(SKY, rect(68, 36, 83, 49))
    for x, radius in ((30, 8), (50, 8), (76, 13)):
        pen.shape(GREY, oval(x, 85 - radius, radius))
    pen.line((30, 77), (50, 77), (76, 72), width=2.5)
    pen.line((3, 88), (97, 88), width=2.5)


def snake(pen):
    spine = [(8 + n * 0.33, 58 - 20 * math.sin(n / 15.5 + 1.6)) for n in range(196)]
    body = [oval(x, y, min(0.8 + n / 14, 5)) for n, (x, y) in enumerate(spine)]
    pen.line((86, 35), (93, 35), (97, 32), (93, 35), (97, 38), colour=RED)
    pen.shape(GREEN, *body, oval(77, 34, 10, 7))
    for x, y in spine[45:185:9]:
        pen.line((x, y), (x, y), colour=YELLOW, width=3)
    pen.line((80, 32), (80, 32), width=3)


def snail(pen):
    for x in (78, 92):
        pen.line((85, 48), (x, 29))
        pen.line((x, 29), (x, 29), width=4.5)
    pen.shape(TAN, rounded("2,82 2,82 30,68 74,68 76,42 94,42 92,82 60,82"))
    pen.shape("#c9793a", oval(44, 47, 27))
    pen.line(*[around(44, 47, 27 * n / 200, n / 75) for n in range(201)])
    pen.line((87, 52), (87, 52), width=2.5)


def bottle(pen):
    pen.shape(GREEN, path("45,10 55,10 56,30 63,39 65,46 65,94 35,94 35,46 37,39 44,30"))
    pen.shape(RED, rect(44, 5, 56, 13))
    pen.shape(CREAM, rect(35, 57, 65, 80))
    pen.line((41, 51), (41, 45), (44, 40), colour=WHITE)


def box(pen):
    pen.shape(BROWN, path("20,42 40,28 82,28 64,42"))
    pen.shape(TAN, path("40,28 46,13 88,13 82,28"))
    pen.shape(TAN, path("20,42 40,28 26,19 5,33"))
    pen.shape(TAN, rect(20, 42, 64, 86))
    pen.shape("#bf9255", path("64,42 82,28 82,70 64,86"))
    pen.shape(TAN, path("64,42 82,28 96,38 78,53"))
    pen.shape("#e9c795", path("20,42 64,42 57,57 12,57"))


def window(pen):
    pen.shape(WHITE, rect(18, 12, 82, 86))
    for left, top in ((24, 18), (53, 18), (24, 52), (53, 52)):
        pen.shape(SKY, rect(left, top, left + 23, top + 28))
    pen.shape(RED, path("12,10 38,10 32,36 20,56 24,80 12,80"))
    pen.shape(RED, path("88,10 62,10 68,36 80,56 76,80 88,80"))
    pen.shape(BROWN, rect(12, 86, 88, 92))
    pen.line((7, 9), (93, 9), width=3)


def windmill(pen):
    pen.shape(TAN, path("40,38 60,38 69,95 31,95"))
    pen.shape(RED, path("37,38 50,24 63,38"))
    pen.shape(BROWN, rect(45, 80, 55, 95))
    for turn in (0.125, 0.375, 0.625, 0.875):
        inner, outer = around(50, 38, 12, turn), around(50, 38, 38, turn)
        far = [around(*point, 11, turn + 0.25) for point in (outer, inner)]
        pen.shape(WHITE, [inner, outer, *far])
        for radius in (18.5, 25, 31.5):
            point = around(50, 38, radius, turn)
            pen.line(point, around(*point, 11, turn + 0.25), width=0.8)
        pen.line((50, 38), outer, width=2.5)


def star(pen):
    pen.shape(YELLOW, [around(50, 54, 19 if n % 2 else 46, n / 10) for n in range(10)])


def stairs(pen):
    side = [(34, 92)]
    for step in range(5):
        x, y = 34 + 12 * step, 92 - 14 * step
        pen.shape(TAN, [(x, y), (x, y - 14), (x - 28, y - 22), (x - 28, y - 8)])
        pen.shape(CREAM, [(x, y - 14), (x + 12, y - 14), (x - 16, y - 22), (x - 28, y - 22)])
        side += [(x, y - 14), (x + 12, y - 14)]
    pen.shape(BROWN, [*side, (94, 92)])


PAIRS = (
    *((clock, cloud), (candle, camera), (boat, bone), (tree, train)),
    *((snake, snail), (bottle, box), (window, windmill), (star, stairs)),
)

if __name__ == "__main__":
    for drawing in (drawing for pair in PAIRS for drawing in pair):
        pen = Pen()
        drawing(pen)
        small = pen.image.reduce(100 * UNIT_PX // SIDE_PX)
        small.quantize(128).save(PICTURES / f"{drawing.__name__}.png", optimize=True)
