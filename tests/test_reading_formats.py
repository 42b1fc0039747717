"""What a PDF page, a deep JPEG 2000, a cropped AVIF and an animation show."""

import struct
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import cvpattern
from cvpattern import UnreadableImageError
from cvpattern.reading import gather, raster, source_for
from sample_files import deep, difference, full, grey, read, texture

RGB = texture(0, 240, 180)
GREY = grey(RGB)
SCAN = "q 30 0 0 22.5 {} {} cm /Scan Do Q "  # 576 dots an inch
TEXT = "BT /Font 3 Tf {} Tr 2 2 Td (words) Tj ET "


def pdf(path, page, content, start=b""):
    """One page, whose form holds the scan at twice the size."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
    resources = f"/Resources << /XObject << /Scan 5 0 R /Form 6 0 R >> /Font << /Font {font} >> >>"
    image = "/Subtype /Image /Width 240 /Height 180 /ColorSpace /DeviceGray /BitsPerComponent 8"

    def stream(entries, data):
        return f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"

    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /Contents 4 0 R {resources} {page} >>".encode(),
        stream("", content.encode()),
        stream(image, GREY.tobytes()),
        stream("/Subtype /Form /BBox [0 0 99 99]", b"60 0 0 45 0 0 cm /Scan Do"),
    ]
    body, table = b"%PDF-1.7\n", "xref\n0 7\n0000000000 65535 f \n"
    for number, each in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n".encode() + each + b"\nendobj\n"
    end = f"{table}trailer << /Size 7 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    path.write_bytes(start + body + end.encode())
    return path


FITTED, AT_ORIGIN = "/MediaBox [0 0 30 22.5]", SCAN.format(0, 0)
PAGES = {  # the page's entries, its content, and what it shows
    "OCR layer": (FITTED, AT_ORIGIN + TEXT.format(3), GREY),
    "text under the scan": (FITTED, TEXT.format(0) + AT_ORIGIN, GREY),
    "margin": ("/MediaBox [0 0 32 24.5]", SCAN.format(1, 1), np.pad(GREY, 8, constant_values=255)),
    "wide margin": (
        "/MediaBox [0 0 80 72.5]",
        SCAN.format(25, 25),
        np.pad(GREY, 200, constant_values=255),
    ),
    "crop box": (FITTED + " /CropBox [2.5 2.5 27.5 20]", AT_ORIGIN, GREY[20:-20, 20:-20]),
    "turned": (FITTED + " /Rotate 90", AT_ORIGIN, np.rot90(GREY, -1)),
    "user unit": (FITTED + " /UserUnit 10", AT_ORIGIN, GREY),
    "in a form": (FITTED, "0.5 0 0 0.5 0 0 cm /Form Do", GREY),
    "in two strips": (
        "/MediaBox [0 0 30 45]",
        AT_ORIGIN + SCAN.format(0, 22.5),
        np.vstack([GREY] * 2),
    ),
    "72 dpi": (
        "/MediaBox [0 0 240 180]",
        "q 240 0 0 180 0 0 cm /Scan Do Q " + TEXT.format(3),
        GREY,
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_scanned_page_has_the_pixels_of_its_scan(tmp_path, name):
    page, content, shown = PAGES[name]
    assert difference(read(pdf(tmp_path / "a.pdf", page, content)).pixels, shown) < 1


def test_a_pdf_may_start_with_a_byte_order_mark(tmp_path):
    assert read(pdf(tmp_path / "a.pdf", FITTED, AT_ORIGIN, b"\xef\xbb\xbf")).size == (240, 180)


@pytest.mark.parametrize(
    ("page", "content", "size"),
    [
        ("/MediaBox [0 0 144 72]", AT_ORIGIN, (400, 200)),  # with a small figure
        ("/MediaBox [0 0 144 72] /UserUnit 2.5", "", (1000, 500)),
        ("/MediaBox [0 0 720 360]", "q 720 0 0 360 0 0 cm /Scan Do Q ", (2000, 1000)),  # on a photo
        ("/MediaBox [0 0 14400 3600]", "", (31622, 7905)),  # a banner, within the limit
    ],
)
def test_a_typeset_page_has_200_dots_an_inch(tmp_path, page, content, size):
    path = pdf(tmp_path / "a.pdf", page, content + TEXT.format(0))
    assert read(path, lambda size: (40, 20)).size == pytest.approx(size, abs=1)


def test_only_a_scan_over_the_limit_is_refused(tmp_path, monkeypatch):
    path = pdf(tmp_path / "a.pdf", *PAGES["72 dpi"][:2])
    monkeypatch.setattr(raster, "MAX_PIXELS", 240 * 180)
    assert read(path).size == (240, 180)
    monkeypatch.setattr(raster, "MAX_PIXELS", 240 * 179)
    with pytest.raises(UnreadableImageError, match="too large: 240 × 180"):
        read(path)


def test_a_page_that_was_searched_at_200_dots_an_inch_still_gives_its_crops(tmp_path):
    path = pdf(tmp_path / "a.pdf", *PAGES["OCR layer"][:2])
    assert source_for(path, size=(83, 62)).read(full).pixels.shape == (62, 83)


@pytest.mark.parametrize("format", ["jp2", "j2k"])
@pytest.mark.parametrize(("bits", "white"), [(16, 65535), (16, 4095), (12, 4095)])
@pytest.mark.parametrize("colour", [True, False])
def test_deep_jpeg_2000_keeps_its_white_and_all_its_tones(tmp_path, format, bits, white, colour):
    pixels = np.pad(RGB, ((9, 9), (0, 0), (0, 0)), constant_values=255)
    data = deep(pixels if colour else grey(pixels), white)
    content = imagecodecs.jpeg2k_encode(data, 0, codecformat=format, bitspersample=bits)
    (tmp_path / "a.jp2").write_bytes(content)
    assert np.array_equal(read(tmp_path).pixels, grey(pixels))


def cropped_avif(path, aperture, turns=0):
    """With a clean aperture of that width, height and offset from the centre."""
    exif = Image.Exif()
    exif[274] = 8 if turns else 1
    # The encoder writes no aperture, so one takes the place of a profile of the same length.
    Image.fromarray(RGB).save(path, quality=95, speed=10, icc_profile=b"x" * 28, exif=exif)
    box = b"clap" + struct.pack(">8i", *(n for each in aperture for n in (each, 1)))
    data = bytearray(path.read_bytes().replace(b"colrprof" + b"x" * 28, box))
    number = data[data.index(b"ipco") : data.index(b"clap")].count(b"colr") + 4
    at = data.index(b"ipma") + 15
    data[data.index(number, at)] |= 0x80  # it is essential
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("turns", [0, 1])
def test_the_crop_box_of_an_avif_applies(tmp_path, turns):
    path = cropped_avif(tmp_path / "a.avif", (100, 60, 30, -40), turns)
    assert difference(read(path).pixels, np.rot90(GREY[20:80, 100:200], turns)) < 2
    whole = np.rot90(GREY, turns)  # as a result of version 0.1 has it
    assert difference(source_for(path, size=whole.shape[::-1]).read(full).pixels, whole) < 2


def test_a_crop_box_beyond_the_picture_counts_for_nothing(tmp_path):
    assert read(cropped_avif(tmp_path / "a.avif", (100, 60, 300, 0))).size == (240, 180)


def animation(path, frames):
    first, *rest = map(Image.fromarray, frames)
    options = {} if path.suffix in (".gif", ".png") else {"quality": 95, "speed": 10}
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp", ".avif"])
def test_the_frames_of_an_animation_are_its_pages(tmp_path, suffix):
    frames = [texture(seed, 64, 48) for seed in range(3)]
    sources = gather(animation(tmp_path / f"a{suffix}", frames))
    assert [source.page for source in sources] == [1, 2, 3]
    for source, frame in zip(sources, frames, strict=True):
        assert difference(source.read_colour(full).pixels, frame) < 8


def test_a_long_animation_is_sampled_from_end_to_end(tmp_path):
    path = animation(tmp_path / "a.gif", [np.roll(RGB[:20, :50], n, 1) for n in range(29)])
    assert [source.page for source in gather(path)] == [1, 5, 9, 13, 17, 21, 25, 29]


def test_two_animations_match_only_in_the_frames_that_they_share(tmp_path):
    for name, seed in (("a.gif", 1), ("b.gif", 2)):
        own = texture(seed, 240, 180)
        animation(tmp_path / name, [RGB, own, np.roll(own, 5, axis=1)])
    result = cvpattern.discover(tmp_path)
    (pattern,) = result.patterns
    assert len(result.images) == 6
    assert [result.images[each.image].page for each in pattern.instances] == [1, 1]
    assert {link.pattern for link in result.links} == {0}
    assert len(cvpattern.discover(tmp_path, within_image=True).patterns) == 3


def test_where_one_image_is_wanted_an_animation_gives_its_first_frame(tmp_path):
    features = cvpattern.extract(animation(tmp_path / "a.png", [RGB, texture(1, 240, 180)]))
    assert features.digest == cvpattern.extract(RGB).digest


def test_plain_files_need_none_of_the_slow_imports(tmp_path):
    for name in ("a.png", "b.jpg"):
        Image.fromarray(RGB).save(tmp_path / name)
    code = (
        "import sys, cvpattern; cvpattern.discover('.');"
        "print({'tifffile', 'imagecodecs', 'pypdfium2'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"
