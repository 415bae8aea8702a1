#!/bin/sh
# Makes these files with ImageMagick. Each is one 13 x 7 picture, in colour (rgb-*), with alpha
# (rgba-*) or in grey (grey-*); tests/support/picture.c has its formula. rgba-version-1.cooked is
# not made here, and must never change: it proves that old packs still load.
set -eu
cd "$(dirname "$0")"

rgb() {
    convert -size 13x7 xc:black -channel R -fx 'i*20/255' -channel G -fx 'j*40/255' \
        -channel B -fx '(i+j)*10/255' +channel -strip -depth 8 "$@"
}
rgba() { rgb -alpha set -channel A -fx '(255-i*15)/255' +channel "$@"; }
grey() { rgb -channel R -separate +channel "$@"; }

rgb PNG24:rgb-plain.png
rgb PNG8:rgb-indexed.png
rgba -interlace PNG PNG32:rgba-interlaced.png
rgba -depth 16 PNG64:rgba-16-bit.png
rgb -quality 98 -sampling-factor 1x1 rgb-baseline.jpg
rgb -quality 98 -sampling-factor 2x2 -interlace JPEG rgb-progressive.jpg
rgb -quality 98 -colorspace CMYK rgb-ycck.jpg
grey -quality 98 grey-baseline.jpg
rgb rgb-plain.gif
rgb -interlace GIF \( +clone -negate \) rgb-animated.gif
rgb -type TrueColor BMP2:rgb-os2.bmp
rgb -type Palette BMP2:rgb-os2-indexed.bmp
rgb -type TrueColor BMP3:rgb-plain.bmp
rgb -type Palette -compress RLE BMP3:rgb-runs.bmp
rgb -type TrueColor -define bmp:subtype=RGB565 rgb-565.bmp
rgba rgba-v5.bmp
rgb -type TrueColor -orient TopLeft rgb-plain.tga
rgb -type Palette -orient TopLeft rgb-mapped.tga
rgba -compress RLE -orient TopLeft rgba-runs.tga
grey -orient TopLeft grey-plain.tga
rgb -type TrueColor -compress None rgb-plain.psd
rgb -type TrueColor -depth 16 -compress RLE rgb-16-bit-runs.psd
rgba -compress RLE rgba-runs.psd
grey -type Grayscale -compress RLE grey-runs.psd

# These need libwebp's own tools.
cwebp -quiet -lossless -exact rgba-interlaced.png -o rgba-lossless.webp
cwebp -quiet -q 100 -sharp_yuv rgba-interlaced.png -o rgba-lossy.webp
img2webp rgba-interlaced.png rgb-plain.png -o rgba-animated.webp
