"""Generated pictures, and the many ways in which users' tools save them."""

import struct
import zlib
from functools import partial

import cv2
import imagecodecs
import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from cvpattern.reading import gather


def texture(seed, width=200, height=150):
    """An RGB picture of random shapes that uses the whole range of greys."""
    rng = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), 128, np.uint8)
    for radius in np.geomspace(24, 3, width * height // 100):
        corners = rng.uniform(0, (width, height)) + rng.normal(0, radius, (3, 2))
        colour = (rng.integers(-40, 296) + rng.integers(-40, 40, 3)).clip(0, 255)
        cv2.fillConvexPoly(pixels, corners.astype(np.int32), colour.tolist(), cv2.LINE_AA)
    return cv2.GaussianBlur(pixels, (0, 0), 0.7)


def grey(rgb):
    return np.asarray(Image.fromarray(rgb).convert("L"))


def deep(pixels, white=65535):
    return np.rint(pixels * (white / 255)).astype(np.uint16)


def full(size):
    return size


def read(image, fit=full):
    (source,) = gather(image)
    return source.read(fit)


def difference(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, int) - b).mean()


def by_pillow(path, rgb, mode="RGB", **options):
    Image.fromarray(rgb).convert(mode).save(path, **options)


def by_opencv(path, rgb, change, options=()):
    done, data = cv2.imencode(path.suffix, change(rgb[..., ::-1]), options)
    assert done
    path.write_bytes(data)


def changed(path, rgb, change, **options):
    Image.fromarray(change(rgb)).save(path, **options)


def animated(path, rgb, **options):
    second = Image.fromarray(texture(999, rgb.shape[1], rgb.shape[0]))
    Image.fromarray(rgb).save(path, save_all=True, append_images=[second], **options)


def oriented(path, rgb, orientation, **options):
    """Store ``rgb`` so that a viewer that applies ``orientation`` shows it upright."""
    image = Image.fromarray(rgb)
    image.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    exif = Image.Exif()
    exif[274] = orientation
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(image)))
    stored.save(path, exif=exif, **options)


def heic(path, rgb):
    pillow_heif.from_pillow(Image.fromarray(rgb)).save(path, quality=90)


def interlaced_png(path, rgb):
    passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
    rows = [row for x, y, dx, dy in [*passes, (0, 1, 1, 2)] for row in rgb[y::dy, x::dx]]
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    path.write_bytes(png_bytes(rgb.shape[1], rgb.shape[0], data, interlaced=True))


def png_bytes(width, height, data, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, interlaced)
    chunks = [b"IHDR" + header, b"IDAT" + data, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def white_is_zero(path, rgb):
    Image.fromarray(65535 - deep(grey(rgb))).save(path, tiffinfo={262: 0})


def opaque(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], np.iinfo(pixels.dtype).max, pixels.dtype)])


# File name: how to write an RGB array to it. Each shows the picture, at least in grey.
WRITERS = {
    "baseline.jpg": partial(by_pillow, quality=95),
    "progressive.jpg": partial(by_pillow, quality=95, progressive=True),
    "cmyk.jpg": partial(by_pillow, mode="CMYK", quality=95),
    "stereo.mpo": partial(animated, quality=95),
    "palette.png": lambda path, rgb: (
        Image.fromarray(rgb).quantize(256, Image.Quantize.MEDIANCUT).save(path)
    ),
    "interlaced.png": interlaced_png,
    "opaque.png": partial(by_pillow, mode="RGBA"),
    "grey16.png": partial(changed, change=lambda rgb: deep(grey(rgb))),
    "grey12.png": partial(changed, change=lambda rgb: deep(grey(rgb), 4095)),
    "colour16.png": partial(by_opencv, change=deep),
    "colour12.png": partial(by_opencv, change=partial(deep, white=4095)),
    "alpha12.png": partial(by_opencv, change=lambda bgr: opaque(deep(bgr, 4095))),
    "lzw.tif": partial(by_pillow, compression="tiff_lzw"),
    "big.tif": partial(by_pillow, big_tiff=True),
    "cmyk.tif": partial(by_pillow, mode="CMYK"),
    "lab.tif": partial(by_pillow, mode="LAB"),
    "grey12.tif": partial(changed, change=lambda rgb: deep(grey(rgb), 4095)),
    "grey16-big-endian.tif": partial(changed, change=lambda rgb: deep(grey(rgb)).astype(">u2")),
    "grey16-white-is-zero.tif": white_is_zero,
    "grey32.tif": partial(changed, change=lambda rgb: grey(rgb).astype(np.int32) << 20),
    "grey-float.tif": partial(changed, change=lambda rgb: grey(rgb) / np.float32(255)),
    "grey-signed.tif": partial(changed, change=lambda rgb: grey(rgb) * np.float32(9) - 800),
    "colour16.tif": partial(by_opencv, change=deep),
    "colour12.tif": partial(by_opencv, change=partial(deep, white=4095)),
    "colour-float.tif": partial(
        by_opencv,
        change=lambda bgr: bgr / np.float32(255),
        options=(cv2.IMWRITE_TIFF_COMPRESSION, 1),
    ),
    "lossy.webp": partial(by_pillow, quality=95),
    "lossless.webp": partial(by_pillow, lossless=True),
    "plain.avif": partial(by_pillow, quality=90, speed=10),
    "plain.bmp": by_pillow,
    "plain.gif": by_pillow,
    "plain.ppm": by_pillow,
    "colour12.ppm": partial(by_opencv, change=partial(deep, white=4095)),
    "grey16.pgm": partial(changed, change=lambda rgb: deep(grey(rgb))),
    "plain.jp2": by_pillow,
    "colour16.jp2": lambda path, rgb: path.write_bytes(imagecodecs.jpeg2k_encode(deep(rgb))),
    "stream.j2k": by_pillow,
    "phone.heic": heic,
    "scan.pdf": partial(by_pillow, quality=95),
    "UPPER.JPG": partial(by_pillow, quality=95),
    "really-png.jpg": partial(by_pillow, format="PNG"),
    "no-extension": partial(by_pillow, format="PNG"),
    **{f"turned{n}.jpg": partial(oriented, orientation=n, quality=95) for n in range(9)},
    **{f"turned{n}.tif": partial(oriented, orientation=n) for n in (2, 6, 7)},
    "turned6.png": partial(oriented, orientation=6),
    "turned8.webp": partial(oriented, orientation=8, lossless=True),
    "turned6.avif": partial(oriented, orientation=6, quality=90, speed=10),
}
