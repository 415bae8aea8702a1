"""The demo's ships: bevelled plates, mirrored about the middle. All face up."""

import math
from dataclasses import dataclass
from typing import Callable

from .paint import CLEAR, WHITE, Pixel, Shader, clamp, lit, mix, over, rgb, segment_distance
from .paint import write_png

Outline = Callable[[float, float], float]  # how far inside a point is; negative outside

STEEL, DARK, PALE, INK = 0x77849E, 0x353C52, 0xDCE6F5, 0x090B14


@dataclass
class Plate:
    depth: Outline
    color: int
    bevel: float = 0.07
    glows: bool = False


def polygon(*numbers: int) -> Outline:
    """From x and y in hundredths. One that starts and ends at x = 0 joins its mirror image."""
    points = [(x / 100, y / 100) for x, y in zip(numbers[::2], numbers[1::2])]
    edges = [(a, b) for a, b in zip(points, points[1:] + points[:1]) if a[0] or b[0]]

    def depth(x: float, y: float) -> float:
        crossings = sum(
            (a[1] > y) != (b[1] > y) and x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            for a, b in edges
        )
        distance = min(segment_distance(x, y, a, b) for a, b in edges)
        return distance if crossings % 2 else -distance

    return depth


def capsule(x: int, top: int, bottom: int, radius: int) -> Outline:
    a, b = (x / 100, top / 100), (x / 100, bottom / 100)
    return lambda px, py: radius / 100 - segment_distance(px, py, a, b)


def disc(x: int, y: int, radius: int) -> Outline:
    return capsule(x, y, y, radius)


def paint_plate(below: Pixel, plate: Plate, x: float, y: float, pixel: float) -> Pixel:
    depth = plate.depth(abs(x), y)
    color = rgb(plate.color)
    cover = clamp(depth / pixel + 0.5)
    if plate.glows:
        below = over(below, color, 0.55 * clamp(1 + depth / (7 * pixel)) ** 2)
        return over(below, mix(color, WHITE, 0.8 * depth / plate.bevel), cover)
    below = over(below, rgb(INK), 0.35 * below[3] * clamp(1 + depth / (7 * pixel)))
    below = over(below, rgb(INK), 0.85 * clamp(depth / pixel + 2))
    if cover == 0:
        return below
    slope_x = (plate.depth(abs(x + pixel), y) - plate.depth(abs(x - pixel), y)) / (2 * pixel)
    slope_y = (plate.depth(abs(x), y + pixel) - plate.depth(abs(x), y - pixel)) / (2 * pixel)
    on_bevel = clamp((plate.bevel - depth) / pixel)
    light = 0.95 - 0.14 * y + on_bevel * (0.26 * slope_x + 0.3 * slope_y)
    return over(below, lit(color, light), cover)


def hull(plates: list[Plate], side: int) -> Shader:
    def shade(x: float, y: float) -> Pixel:
        result = CLEAR
        for plate in plates:
            result = paint_plate(result, plate, x, y, 2 / side)
        return result

    return shade


def player(body: int, trim: int, light: int) -> list[Plate]:
    return [
        Plate(capsule(80, -12, 56, 5), STEEL, 0.05),
        Plate(polygon(12, -22, 50, 14, 88, 36, 88, 62, 46, 54, 12, 62), body),
        Plate(polygon(56, 24, 72, 33, 72, 55, 56, 51), trim, 0.02),
        Plate(capsule(27, 6, 68, 12), STEEL, 0.12),
        Plate(capsule(27, 56, 72, 5), light, 0.05, glows=True),
        Plate(polygon(0, -94, 9, -72, 19, -14, 20, 40, 11, 68, 0, 72), body, 0.13),
        Plate(polygon(0, 22, 8, 28, 6, 58, 0, 62), trim),
        Plate(polygon(0, -48, 8, -30, 10, 0, 0, 10), 0x123A66, 0.1),
        Plate(capsule(0, -26, -6, 3), light, 0.04, glows=True),
    ]


def drone() -> list[Plate]:
    return [
        Plate(polygon(44, -72, 82, -10, 76, 52, 40, 74, 52, 10), PALE, 0.14),
        Plate(disc(0, 0, 46), STEEL, 0.2),
        Plate(disc(0, 0, 22), 0x4DFFB0, 0.2, glows=True),
    ]


def scout() -> list[Plate]:
    return [
        Plate(polygon(10, 8, 52, -8, 62, -84, 88, -4, 74, 48, 10, 56), 0xE8485C, 0.11),
        Plate(polygon(36, 16, 62, 8, 60, 36, 36, 40), DARK, 0.03),
        Plate(polygon(0, -62, 18, -26, 26, 36, 14, 78, 0, 70), STEEL, 0.17),
        Plate(capsule(0, -10, 16, 8), 0xFFB030, 0.08, glows=True),
    ]


def saucer() -> list[Plate]:
    turns = [math.radians(degrees) for degrees in (-67.5, -22.5, 22.5, 67.5)]
    lamps = [disc(round(63 * math.cos(turn)), round(63 * math.sin(turn)), 6) for turn in turns]
    return [
        Plate(polygon(70, -24, 96, -12, 96, 12, 70, 24), STEEL),
        Plate(disc(0, 0, 82), 0x8A55E0, 0.12),
        Plate(disc(0, 0, 46), DARK, 0.1),
        *(Plate(lamp, 0xFF7AE0, 0.06, glows=True) for lamp in lamps),
        Plate(disc(0, 0, 24), 0xFF4FC8, 0.24, glows=True),
    ]


def carrier() -> list[Plate]:
    vents = [polygon(23, y, 33, y + 3, 33, y + 5, 23, y + 2) for y in (2, 11, 20)]
    return [
        Plate(capsule(24, 30, 60, 8), DARK),
        Plate(polygon(0, -18, 70, -8, 70, 26, 0, 40), DARK, 0.04),
        Plate(polygon(50, -26, 66, -62, 78, -30, 96, 0, 90, 38, 62, 50, 46, 26), STEEL, 0.05),
        Plate(polygon(80, -16, 92, 2, 87, 34, 80, 37), 0xE8485C, 0.02),
        Plate(capsule(66, -40, -24, 2), 0xFFB030, 0.02, glows=True),
        Plate(polygon(0, -52, 14, -74, 26, -48, 40, -10, 40, 36, 18, 54, 0, 50), 0xB8384E, 0.06),
        *(Plate(vent, 0xFFB030, 0.03, glows=True) for vent in vents),
        Plate(polygon(0, -40, 12, -30, 18, 0, 14, 36, 0, 44), STEEL, 0.06),
        Plate(disc(0, 0, 13), DARK, 0.04),
        Plate(disc(0, 0, 8), 0xFF6A30, 0.08, glows=True),
    ]


def turret() -> list[Plate]:
    return [
        Plate(disc(0, 0, 62), DARK, 0.14),
        Plate(capsule(20, -82, 0, 10), PALE, 0.1),
        Plate(polygon(0, -38, 32, -38, 46, 0, 30, 42, 0, 42), 0xE8485C, 0.14),
        Plate(disc(0, 2, 12), 0xFFB030, 0.12, glows=True),
    ]


def missile() -> list[Plate]:
    return [
        Plate(polygon(0, 10, 44, 66, 44, 84, 0, 66), 0xE8485C, 0.1),
        Plate(capsule(0, -56, 56, 19), PALE, 0.19),
        Plate(disc(0, -60, 13), 0xFF6A30, 0.13, glows=True),
    ]


def draw() -> None:
    # At twice the size at which they are shown, to stay sharp in a large window.
    for name, side, plates in (
        ("player", 144, player(PALE, 0x2E8BFF, 0x55E0FF)),
        ("drone", 60, drone()),
        ("scout", 104, scout()),
        ("saucer", 128, saucer()),
        ("carrier", 480, carrier()),
        ("turret", 96, turret()),
        ("missile", 60, missile()),
    ):
        write_png(f"game/shooter/art/{name}.png", side, [hull(plates, side)])
    write_png("mod/shooter/art/player.png", 144, [hull(player(0xF2C14E, DARK, 0x7DFF6A), 144)])
