"""Colours, noise and PNG files, for everything that is drawn."""

import math
import struct
import zlib
from pathlib import Path
from typing import Callable

Color = tuple[float, float, float]
Pixel = tuple[float, float, float, float]
Point = tuple[float, float]
Shader = Callable[[float, float], Pixel]  # of x and y, each from -1 to 1

ASSETS = Path(__file__).resolve().parent.parent
WHITE: Color = (1.0, 1.0, 1.0)
CLEAR: Pixel = (0.0, 0.0, 0.0, 0.0)


def clamp(value: float) -> float:
    return min(1.0, max(0.0, value))


def smooth(low: float, high: float, value: float) -> float:
    t = clamp((value - low) / (high - low))
    return t * t * (3 - 2 * t)


def rgb(code: int) -> Color:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255


def mix(a: Color, b: Color, t: float) -> Color:
    t = clamp(t)
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t


def lit(color: Color, light: float) -> Color:
    return clamp(color[0] * light), clamp(color[1] * light), clamp(color[2] * light)


def ramp(codes: list[int], t: float) -> Color:
    place = clamp(t) * (len(codes) - 1)
    index = min(int(place), len(codes) - 2)
    return mix(rgb(codes[index]), rgb(codes[index + 1]), place - index)


def heated(color: Color, heat: float, alpha: float) -> Pixel:
    """The colour, whiter the hotter it is."""
    return (*mix(color, WHITE, heat), clamp(alpha))


def over(below: Pixel, color: Color, alpha: float) -> Pixel:
    total = alpha + below[3] * (1 - alpha)
    return (*mix(below[:3], color, alpha / total), total) if total > 0 else below


def segment_distance(x: float, y: float, a: Point, b: Point) -> float:
    dx, dy = b[0] - a[0], b[1] - a[1]
    t = clamp(((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy or 1))
    return math.hypot(x - a[0] - t * dx, y - a[1] - t * dy)


def scatter(x: int, y: int, seed: int) -> float:
    """A fixed random number from 0 to 1 for each grid point."""
    bits = zlib.crc32(struct.pack("<iii", x, y, seed)) * 2654435761 % 2**32
    return (bits ^ bits >> 15) * 2246822519 % 2**32 / 2**32


def noise(x: float, y: float, seed: int, octaves: int = 4, period: int = 1024) -> float:
    """Clouds from 0 to 1, which repeat in y after `period`."""
    total = 0.0
    for octave in range(octaves):
        scale = 2**octave
        column, row = math.floor(x * scale), math.floor(y * scale)
        u, v = smooth(0, 1, x * scale - column), smooth(0, 1, y * scale - row)
        for down, weight in ((0, 1 - v), (1, v)):
            wrapped = (row + down) % (period * scale)
            left, right = (scatter(column + i, wrapped, seed + octave) for i in (0, 1))
            total += (left + (right - left) * u) * weight / scale
    return total / (2 - 2 ** (1 - octaves))


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write_pixels(name: str, rows: list[list[Pixel]]) -> None:
    data = b"".join(
        b"\0" + bytes(round(255 * part) for pixel in row for part in pixel) for row in rows
    )
    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 6, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(data, 9)) + chunk(b"IEND", b"")
    (ASSETS / name).parent.mkdir(parents=True, exist_ok=True)
    (ASSETS / name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_png(name: str, side: int, frames: list[Shader]) -> None:
    """Writes square frames side by side."""
    centres = [(2 * i + 1) / side - 1 for i in range(side)]
    write_pixels(name, [[shade(x, y) for shade in frames for x in centres] for y in centres])
