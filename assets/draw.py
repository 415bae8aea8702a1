#!/usr/bin/env python3
"""Draws the sample textures. They are committed, so the build does not need this."""

from art import effects, font, ships, space

if __name__ == "__main__":
    for module in (effects, font, ships, space):
        module.draw()
