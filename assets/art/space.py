"""The demo's sky, rocks, shots and explosions."""

import json
import math

from .paint import ASSETS, CLEAR, WHITE, Pixel, Shader, clamp, heated, lit, mix, noise, over, ramp
from .paint import rgb, scatter, segment_distance, smooth, write_png

ART = "game/shooter/art"
BLAST_FRAMES, BLAST_SIDE = 12, 80


def nebula(x: float, y: float) -> Pixel:
    """It repeats from top to bottom."""
    u, v = 1.5 * (x + 1), 1.5 * (y + 1)
    u += 0.9 * noise(u, v, 5, 3, period=3)
    violet = smooth(0.38, 0.9, noise(u, v, 10, 5, period=3))
    teal = smooth(0.42, 0.9, noise(u + 7, v, 20, 5, period=3))
    color = ramp([0x060818, 0x1A1440, 0x3D1F63, 0x6B2F78], violet)
    return (*mix(color, rgb(0x11597A), 0.75 * teal), 1)


def planet(palette: list[int], air: int, bands: float, seed: int) -> Shader:
    """A globe, lit from the upper left. `bands` stretches its weather into stripes."""
    radius = 0.88

    def shade(x: float, y: float) -> Pixel:
        x, y = x / radius, y / radius
        distance = math.hypot(x, y)
        day = clamp(0.45 - 0.45 * x - 0.4 * y)
        halo = (*rgb(air), 0.5 * day * clamp(1 - (distance - 1) / 0.12) ** 2)
        if distance >= 1:
            return halo
        z = math.sqrt(1 - distance**2)
        u, v = (0.94 * x + 0.34 * y) / (1 + z), (0.94 * y - 0.34 * x) / (1 + 0.3 * z)
        v += 0.12 * noise(5 * u, 5 * v, seed + 9, 3)
        ground = ramp(palette, smooth(0.25, 0.75, noise(4 * u / bands, 2.5 * v * bands, seed, 5)))
        sun = smooth(-0.15, 1, 0.5 * z - 0.62 * x - 0.55 * y)
        color = mix(mix(rgb(0x070918), ground, 0.08 + 0.72 * sun), rgb(air), day * (1 - z) ** 3)
        return over(halo, color, clamp((1 - distance) * 110))

    return shade


def rock(seed: int, side: int) -> Shader:
    craters = [
        (1.2 * scatter(i, 0, seed) - 0.6, 1.2 * scatter(i, 1, seed) - 0.6, 0.1 + 0.03 * i)
        for i in range(6)
    ]

    def depth(x: float, y: float) -> float:
        distance = math.hypot(x, y) or 1
        return 0.62 + 0.36 * noise(1.4 * x / distance, 1.4 * y / distance, seed, 3) - distance

    def height(x: float, y: float) -> float:
        pits = sum(r * smooth(1.1, 0.5, math.hypot(x - cx, y - cy) / r) for cx, cy, r in craters)
        dome = math.sqrt(max(0.0, 1 - x * x - y * y)) + 0.15 * smooth(0, 0.15, depth(x, y))
        return 0.7 * dome + 0.16 * noise(3 * x, 3 * y, seed + 5) - 0.3 * pits

    def shade(x: float, y: float) -> Pixel:
        cover = clamp(depth(x, y) * side / 2)
        if cover == 0:
            return CLEAR
        slope = (height(x + 0.01, y + 0.01) - height(x - 0.01, y - 0.01)) / 0.028
        color = ramp([0x6B6270, 0x9C8C82], noise(2 * x, 2 * y, seed + 9))
        return (*lit(color, 0.85 + 0.55 * math.tanh(slope)), cover)

    return shade


def blast(age: float) -> Shader:
    def shade(x: float, y: float) -> Pixel:
        size = 0.35 + 0.6 * math.sqrt(age)
        billow = noise(2.6 * x / size, 2.6 * y / size + age, 40, 3)
        depth = 1 - math.hypot(x, y) / (size * (0.62 + 0.5 * billow))
        heat = min(depth, 0.6) * (1.7 - age) + 0.9 * (billow - 0.5) + 0.3 - 0.6 * age
        color = ramp([0x501028, 0xD8381C, 0xFF9A2E, 0xFFE9A0, 0xFFFFFF], heat)
        alpha = smooth(0, 0.25, depth) * smooth(-0.25, 0.3, heat) * smooth(1.05, 0.6, age)
        return (*color, alpha) if alpha > 0 else CLEAR

    return shade


def glow(x: float, y: float) -> Pixel:
    return (*WHITE, clamp(1 - math.hypot(x, y)) ** 2)


def shockwave(x: float, y: float) -> Pixel:
    distance = math.hypot(x, y)
    return (*WHITE, smooth(0.55, 0.93, distance) ** 3 * smooth(0.99, 0.93, distance))


def bolt(code: int, length: float, width: float) -> Shader:
    def shade(x: float, y: float) -> Pixel:
        depth = clamp(1 - segment_distance(x, y, (0, -length), (0, length)) / width)
        tail = 1 - 0.6 * length * (y + 1)
        return heated(rgb(code), smooth(0.55, 0.8, depth), 2.2 * depth**2 * tail)

    return shade


def write_blast() -> None:
    ages = [frame / (BLAST_FRAMES - 1) for frame in range(BLAST_FRAMES)]
    write_png(f"{ART}/blast.png", BLAST_SIDE, [blast(age) for age in ages])
    size = {"w": BLAST_SIDE, "h": BLAST_SIDE}
    places = [{"x": i * BLAST_SIDE, "y": 0, **size} for i in range(BLAST_FRAMES)]
    frames = ",\n    ".join(
        json.dumps({"filename": f"blast {i}", "frame": place, "duration": 45})
        for i, place in enumerate(places)
    )
    sheet = f'{{\n  "frames": [\n    {frames}\n  ],\n  "meta": {{"image": "blast.png"}}\n}}\n'
    (ASSETS / ART / "blast.json").write_text(sheet)


def draw() -> None:
    write_blast()
    for name, side, shader in (
        ("nebula", 225, nebula),
        ("planet_gas", 256, planet([0x8A4A38, 0xD99A62, 0xF2DDB5], 0xFFB880, 2.6, 1)),
        ("planet_sea", 256, planet([0x123F8C, 0x1C66B0, 0x3C9470, 0xE8F2F0], 0x70C0FF, 1, 2)),
        ("planet_ice", 256, planet([0x4A3FA0, 0x8FA0E8, 0xE0F0FF], 0xB0A0FF, 1.8, 3)),
        ("boulder", 176, rock(3, 176)),
        ("rock", 88, rock(8, 88)),
        ("glow", 48, glow),
        ("shockwave", 128, shockwave),
        ("streak", 32, bolt(0xFFFFFF, 0.6, 0.25)),
        ("laser", 48, bolt(0x30B8FF, 0.65, 0.3)),
        ("plasma", 40, bolt(0xFF3C9E, 0, 1)),
    ):
        write_png(f"{ART}/{name}.png", side, [shader])
    write_png("mod/shooter/art/laser.png", 48, [bolt(0x58FF40, 0.65, 0.3)])
