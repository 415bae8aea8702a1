#!/usr/bin/env python3
"""Draws the sample textures. They are committed, so the build does not need this."""

import math
import struct
import zlib
from pathlib import Path
from typing import Callable

Color = tuple[float, float, float]
Pixel = tuple[float, float, float, float]
Shader = Callable[[float, float], Pixel]  # of x and y, each from -1 to 1

ASSETS = Path(__file__).resolve().parent
FIRE: Color = (1.0, 0.35, 0.05)
FROST: Color = (0.1, 0.45, 1.0)
BURST_FRAMES = 4


def clamp(value: float) -> float:
    return min(1.0, max(0.0, value))


def heated(color: Color, heat: float, alpha: float) -> Pixel:
    """The colour, whiter the hotter it is."""
    red, green, blue = (part + (1 - part) * clamp(heat) for part in color)
    return red, green, blue, clamp(alpha)


def flame(color: Color) -> Shader:
    def shade(x: float, y: float) -> Pixel:
        edge = 0.9 + 0.08 * math.sin(7 * math.atan2(y, x))
        depth = 1 - math.hypot(x, y) / edge
        return heated(color, 1.6 * depth - 0.3, 3 * depth)

    return shade


def smoke(x: float, y: float) -> Pixel:
    return heated((0.45, 0.42, 0.4), -0.2 * y, 0.9 * (1 - math.hypot(x, y)))


def spark(x: float, y: float) -> Pixel:
    depth = 1 - 0.7 * (math.sqrt(abs(x)) + math.sqrt(abs(y)))
    return heated((1.0, 0.8, 0.2), 2 * depth, 5 * depth)


def ring(age: float) -> Shader:
    def shade(x: float, y: float) -> Pixel:
        depth = 1 - abs(math.hypot(x, y) - 0.2 - 0.6 * age) / (0.35 - 0.17 * age)
        return heated(FIRE, depth - 0.6 * age, 2 * depth * (1 - 0.6 * age))

    return shade


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write_png(name: str, side: int, frames: list[Shader]) -> None:
    """Writes square frames side by side."""
    centres = [(2 * i + 1) / side - 1 for i in range(side)]
    rows = b"".join(
        b"\0" + bytes(round(255 * part) for shade in frames for x in centres for part in shade(x, y))
        for y in centres
    )
    header = struct.pack(">IIBBBBB", side * len(frames), side, 8, 6, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 9)) + chunk(b"IEND", b"")
    (ASSETS / name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def main() -> None:
    write_png("game/textures/fireball.png", 32, [flame(FIRE)])
    write_png("game/textures/smoke.png", 16, [smoke])
    write_png("game/textures/spark.png", 16, [spark])
    rings = [ring(frame / (BURST_FRAMES - 1)) for frame in range(BURST_FRAMES)]
    write_png("game/textures/burst.png", 48, rings)
    write_png("mod/textures/fireball.png", 48, [flame(FROST)])


if __name__ == "__main__":
    main()
