"""The demo's letters: ASCII 32 to 95 in a grid of 16 by 4, at three sizes."""

from .paint import WHITE, Pixel, Point, clamp, segment_distance, write_pixels

# Strokes, parted by commas. A point is x from 0 to 4, then y from 0 at the top to 6.
GLYPHS = {
    "A": "06 01 10 30 41 46, 03 43",
    "B": "06 00 30 41 42 33 44 45 36 06, 03 33",
    "C": "41 30 10 01 05 16 36 45",
    "D": "00 30 41 45 36 06 00",
    "E": "40 00 06 46, 03 33",
    "F": "40 00 06, 03 33",
    "G": "41 30 10 01 05 16 36 45 43 23",
    "H": "00 06, 40 46, 03 43",
    "I": "10 30, 20 26, 16 36",
    "J": "20 40 45 36 16 05",
    "K": "00 06, 40 13 46, 03 13",
    "L": "00 06 46",
    "M": "06 00 23 40 46",
    "N": "06 00 46 40",
    "O": "10 30 41 45 36 16 05 01 10",
    "P": "06 00 30 41 42 33 03",
    "Q": "10 30 41 44 26 16 05 01 10, 24 46",
    "R": "06 00 30 41 42 33 03, 23 46",
    "S": "41 30 10 01 02 13 33 44 45 36 16 05",
    "T": "00 40, 20 26",
    "U": "00 05 16 36 45 40",
    "V": "00 02 26 42 40",
    "W": "00 06 23 46 40",
    "X": "00 46, 40 06",
    "Y": "00 01 23 41 40, 23 26",
    "Z": "00 40 41 05 06 46",
    "0": "10 30 41 45 36 16 05 01 10, 23 23",
    "1": "11 20 26, 16 36",
    "2": "01 10 30 41 42 05 06 46",
    "3": "01 10 30 41 42 33 44 45 36 16 05, 23 33",
    "4": "00 02 13 43, 40 46",
    "5": "40 00 03 33 44 45 36 06",
    "6": "30 10 01 05 16 36 45 44 33 03",
    "7": "00 40 41 16",
    "8": "13 02 01 10 30 41 42 33 13 04 05 16 36 45 44 33",
    "9": "16 36 45 41 30 10 01 02 13 43",
    "!": "20 24, 26 26",
    "#": "10 16, 30 36, 02 42, 04 44",
    "%": "06 40, 00 01, 45 46",
    "'": "20 22",
    "(": "30 21 25 36",
    ")": "10 21 25 16",
    "+": "03 43, 21 25",
    ",": "25 17",
    "-": "13 33",
    ".": "26 26",
    "/": "06 40",
    ":": "22 22, 25 25",
    "?": "01 10 30 41 42 23 24, 26 26",
    "_": "06 46",
}


def segments(character: str, origin: Point, unit: Point) -> list[tuple[Point, Point]]:
    found: list[tuple[Point, Point]] = []
    for stroke in GLYPHS.get(character, "").split(","):
        points = [
            (origin[0] + int(x) * unit[0], origin[1] + int(y) * unit[1])
            for x, y in map(tuple, stroke.split())
        ]
        found += zip(points, points[1:])
    return found


def write_font(name: str, cell: tuple[int, int], letter: tuple[int, int], stroke: float) -> None:
    # An odd stroke is sharp when it runs through the middle of pixels, an even one between them.
    shift = 0.5 * (round(stroke) % 2)
    origin = ((cell[0] - letter[0]) // 2 + shift, (cell[1] - letter[1]) // 2 + shift)
    unit = (letter[0] / 4, letter[1] / 6)
    glyphs = [segments(chr(code), origin, unit) for code in range(32, 96)]

    def shade(column: int, row: int) -> Pixel:
        glyph = glyphs[row // cell[1] * 16 + column // cell[0]]
        x, y = column % cell[0] + 0.5, row % cell[1] + 0.5
        distance = min((segment_distance(x, y, a, b) for a, b in glyph), default=stroke + 1)
        return (*WHITE, clamp(stroke / 2 + 0.5 - distance))

    rows = [[shade(x, y) for x in range(16 * cell[0])] for y in range(4 * cell[1])]
    write_pixels(f"game/shooter/art/font_{name}.png", rows)


def draw() -> None:
    write_font("small", (8, 14), (4, 8), 1.3)
    write_font("medium", (15, 22), (8, 12), 2.1)
    write_font("large", (38, 50), (24, 36), 5)
