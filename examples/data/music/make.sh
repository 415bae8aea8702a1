#!/bin/sh
# Makes theme.ogg with SoX: the notes A3, E4 and A4, for a second each.
set -eu
cd "$(dirname "$0")"
sox -R -n -r 22050 -c 1 --comment '' theme.ogg \
    synth 1 sine 220 gain -6 : synth 1 sine 330 gain -6 : synth 1 sine 440 gain -6
