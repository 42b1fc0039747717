"""Whatever the format, a source gives the pixels of a clean 8-bit copy."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from cvpattern.reading import gather, raster, source_for
from sample_files import WRITERS, deep, difference, full, grey, opaque, oriented, read, texture

RGB = texture(0, 203, 149)
GREY = grey(RGB)


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_reads_as_its_clean_copy(tmp_path, name):
    WRITERS[name](tmp_path / name, RGB)
    (source,) = gather(tmp_path)
    picture = source.read(full)
    assert (picture.size, picture.visible, source.page) == ((203, 149), None, None)
    assert difference(picture.pixels, GREY) < 2.5

    small = source.read(lambda size: (45, 33))
    assert small.size == (203, 149)
    assert difference(small.pixels, read(RGB, lambda size: (45, 33)).pixels) < 5
    colour = np.dstack([GREY] * 3) if name.startswith("grey") else RGB
    assert difference(source.read_colour(full).pixels, colour) < 6


@pytest.mark.parametrize("name", ["colour12.ppm", "colour16.jp2", "plain.jp2", "lossy.webp"])
def test_the_frugal_paths_for_large_images_give_the_same_picture(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name, RGB)
    usual = read(tmp_path, lambda size: (45, 33))
    monkeypatch.setattr(raster, "LARGE_PIXELS", 1000)
    frugal = read(tmp_path, lambda size: (45, 33))
    assert frugal.size == usual.size
    assert correlation(frugal.pixels, usual.pixels) > 0.98  # halving JPEG 2000 shifts by 0.5 px


@pytest.mark.parametrize("name", ["colour12.png", "colour12.tif"])
def test_a_large_deep_image_keeps_its_colours_and_tones(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name, RGB)
    monkeypatch.setattr(raster, "LARGE_PIXELS", 1000)
    assert np.array_equal(source_for(tmp_path / name).read_colour(full).pixels, RGB)


@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {}), ("a.pbm", {}), ("a.tif", {"compression": "group4"})]
)
def test_bilevel_files(tmp_path, name, options):
    Image.fromarray(GREY > 128).save(tmp_path / name, **options)
    assert np.array_equal(read(tmp_path).pixels, (GREY > 128) * 255)


def test_damaged_exif_counts_as_upright(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.jpg", quality=95, exif=b"Exif\0\0II*\0\xff\xff\0\0ab")
    assert difference(read(tmp_path).pixels, GREY) < 2


def test_a_png_with_megabytes_of_metadata(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=bytes(3 << 20))
    assert np.array_equal(read(tmp_path).pixels, GREY)


ARRAYS = {
    "grey": GREY,
    "one channel": GREY[..., None],
    "grey and alpha": opaque(GREY),
    "rgb": RGB,
    "rgba": opaque(RGB),
    "uint16": deep(RGB),
    "uint16 rgba": opaque(deep(RGB)),
    "12 bits": deep(GREY, 4095),
    "int64": RGB.astype(np.int64),
    "float to 1": RGB / 255,
    "float16": (RGB / 255).astype(np.float16),
    "float to 255": RGB.astype(np.float32),
    "float rgba": opaque(RGB) / 255,
    "column-major": np.asfortranarray(RGB),
    "strided": np.repeat(RGB, 2, axis=1)[:, ::2],
    "reversed channels": RGB[..., ::-1].copy()[..., ::-1],
    "read-only": np.broadcast_to(GREY[..., None], (*GREY.shape, 3)),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_reads_as_its_clean_copy_and_is_left_alone(name):
    before = ARRAYS[name].copy()
    assert difference(read(ARRAYS[name]).pixels, GREY) < 0.5
    assert np.array_equal(ARRAYS[name], before)


def test_a_bool_array_is_black_and_white():
    assert np.array_equal(read(GREY > 128).pixels, (GREY > 128) * 255)


@pytest.mark.parametrize(
    "mode", ["L", "LA", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "I", "F"]
)
def test_pil_images(mode):
    image = Image.fromarray(RGB).convert("RGBA" if mode == "RGBa" else "RGB").convert(mode)
    assert difference(read(image).pixels, GREY) < 1


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_an_opened_pil_image_is_turned_upright_and_keeps_its_size(tmp_path, name):
    oriented(tmp_path / name, RGB, 6)
    with Image.open(tmp_path / name) as image:
        size = image.size
        assert read(image, lambda size: (20, 15)).size == (203, 149)
        assert difference(read(image).pixels, GREY) < 4
        assert image.size == size


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
@pytest.mark.parametrize("wanted", [(100, 75), (237, 190), (640, 482), (1500, 1130)])
def test_resizing_keeps_pixel_centres(tmp_path, orientation, wanted):
    size, centre = np.array([1001, 753]), np.array([880.0, 640.0])  # not multiples of JPEG's 8
    y, x = np.mgrid[: size[1], : size[0]]
    spot = 255 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (2 * 25**2))
    oriented(tmp_path / "a.jpg", spot.astype(np.uint8), orientation, quality=100)
    moments = cv2.moments(read(tmp_path, lambda size: wanted).pixels)
    found = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert (found + 0.5) * size / wanted - 0.5 == pytest.approx(centre, abs=0.15)


def test_fine_stripes_do_not_alias():
    stripes = np.tile(np.array([0, 0, 255], np.uint8), (300, 333))
    assert read(stripes, lambda size: (310, 93)).pixels[:, 3:-3].std() < 8


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1)])
def test_tiny_and_thin_images(shape):
    picture = read(np.zeros(shape, np.uint16), lambda size: (size[0] // 8, size[1] // 8))
    assert picture.size == shape[::-1]
    assert picture.pixels.size >= 1


@pytest.mark.parametrize(
    "scan",
    [
        (GREY * 0.06).astype(np.uint8),
        (GREY * 0.1 + 225).astype(np.uint8),
        GREY.astype(np.uint16) * 3 + 40000,
        GREY * 1e-9,
    ],
    ids=["dark", "faded", "narrow 16-bit", "tiny floats"],
)
def test_dark_and_faded_scans_are_stretched(scan):
    pixels = read(scan).pixels
    assert correlation(pixels, GREY) > 0.99
    assert pixels.std() > 0.6 * GREY.std()


def test_hot_pixels_and_dust_do_not_stop_the_stretch():
    scan, twelve = (GREY * 0.1).astype(np.uint8), deep(GREY, 4095)
    scan[0, :5], twelve[0, :5] = 255, 65535
    assert read(scan).pixels.std() > 0.6 * GREY.std()
    assert difference(read(twelve).pixels, GREY) < 0.5


def test_the_grain_of_an_empty_page_is_not_stretched_into_detail():
    page = np.random.default_rng(0).normal(235, 3, (200, 200)).astype(np.uint8)
    assert read(page).pixels.std() < 10


def test_colour_is_shown_as_it_is():
    (source,) = gather(RGB // 10)
    assert np.array_equal(source.read_colour(full).pixels, RGB // 10)


def test_missing_values_in_a_float_tiff_are_black(tmp_path):
    values = GREY / np.float32(255)
    values[:20] = np.nan
    Image.fromarray(values).save(tmp_path / "a.tif")
    pixels = read(tmp_path).pixels
    assert not pixels[:20].any()
    assert difference(pixels[20:], GREY[20:]) < 0.5


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_line_art_on_a_transparent_ground(ink, ground):
    strokes = cv2.Canny(GREY, 100, 200)
    picture = read(np.dstack([np.full_like(RGB, ink), strokes]))
    assert np.array_equal(picture.pixels, np.where(strokes, ink, ground))
    assert np.array_equal(picture.visible, strokes > 0)


@pytest.mark.parametrize("depth", [lambda pixels: pixels, deep], ids=["8 bits", "16 bits"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_hidden_pixels_leave_no_trace(tmp_path, depth, suffix):
    pictures = []
    for seed in (1, 2):
        pixels = opaque(RGB)
        pixels[:, 100:] = np.dstack([texture(seed, 103, 149), np.zeros((149, 103))])
        cv2.imwrite(str(tmp_path / f"a{suffix}"), depth(pixels))
        pictures.append(read(tmp_path, lambda size: (70, 50)))
    assert np.array_equal(pictures[0].pixels, pictures[1].pixels)
    assert pictures[0].visible[:, :34].all()
    assert not pictures[0].visible[:, 37:].any()


@pytest.mark.parametrize("mode", ["P", "L", "RGB", "I;16"])
def test_a_transparent_colour(tmp_path, mode):
    pixels = np.where(np.arange(203) < 100, GREY | 1, 0).astype(np.uint8)
    image = (
        Image.fromarray(deep(pixels)) if mode == "I;16" else Image.fromarray(pixels).convert(mode)
    )
    image.save(tmp_path / "a.png", transparency=(0, 0, 0) if mode == "RGB" else 0)
    assert np.array_equal(read(tmp_path).pixels, np.where(pixels, pixels, 255))


PAGES = [texture(seed, 120 + 10 * seed, 90) for seed in range(3)]


@pytest.mark.parametrize("name", ["book.tif", "book.pdf", "deep.tif"])
def test_every_page_is_read_from_any_thread(tmp_path, name):
    first, *rest = map(Image.fromarray, PAGES)
    if name == "deep.tif":
        cv2.imwritemulti(str(tmp_path / name), [deep(page[..., ::-1], 4095) for page in PAGES])
    else:
        options = {"quality": 95} if name == "book.pdf" else {}
        first.save(tmp_path / name, save_all=True, append_images=rest, **options)
    sources = gather(tmp_path)
    assert [(s.name, s.page) for s in sources] == [(str(tmp_path / name), n) for n in (1, 2, 3)]
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(lambda source: source.read(full), sources * 4))
    for picture, page in zip(pictures, PAGES * 4, strict=True):
        assert difference(picture.pixels, grey(page)) < 2


def test_a_thumbnail_in_a_tiff_is_not_a_page(tmp_path):
    thumbnail = Image.fromarray(RGB[::2, ::2])
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(RGB).save(tmp_path / "a.tif", save_all=True, append_images=[thumbnail])
    (source,) = gather(tmp_path)
    assert (source.page, source.read(full).size) == (None, (203, 149))


def test_a_typeset_pdf_page_has_200_dots_an_inch(tmp_path):
    import pypdfium2

    with closing(pypdfium2.PdfDocument.new()) as document:
        document.new_page(72, 144).set_rotation(90)
        document.save(tmp_path / "a.pdf")
    picture = read(tmp_path)
    assert (picture.size, picture.pixels.min()) == ((400, 200), 255)


def test_a_source_survives_pickling_and_a_change_of_directory(tmp_path, monkeypatch):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    monkeypatch.chdir(tmp_path)
    sources = [source_for("a.png"), *gather([RGB, Image.fromarray(RGB)])]
    monkeypatch.chdir(tmp_path.parent)
    for source in pickle.loads(pickle.dumps(sources)):
        assert np.array_equal(source.read(full).pixels, GREY)
