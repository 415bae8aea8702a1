"""The fireball and its effects, which the examples and the tests use."""

import math

from .paint import Color, Pixel, Shader, heated, write_png

FIRE: Color = (1.0, 0.35, 0.05)
FROST: Color = (0.1, 0.45, 1.0)
BURST_FRAMES = 4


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


def draw() -> None:
    write_png("game/textures/fireball.png", 32, [flame(FIRE)])
    write_png("game/textures/smoke.png", 16, [smoke])
    write_png("game/textures/spark.png", 16, [spark])
    rings = [ring(frame / (BURST_FRAMES - 1)) for frame in range(BURST_FRAMES)]
    write_png("game/textures/burst.png", 48, rings)
    write_png("mod/textures/fireball.png", 48, [flame(FROST)])
