"""TIFF files as scanners, microscopes and GIS programs write them."""

import os
import zlib
from unittest import mock

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cvpattern import UnreadableImageError
from cvpattern.reading import gather, source_for
from cvpattern.reading.tiff import planes, samples
from sample_files import deep, difference, full, grey, read, texture

RGB = texture(0, 83, 61)
RGB[:2], RGB[-2:] = 0, 255  # so that the data's own range is the whole range
GREY = grey(RGB)
SLICES = np.stack([np.roll(GREY, 9 * n, axis=1) for n in range(6)])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def stored_as(pixels, dtype):
    if np.dtype(dtype).kind == "f":
        return (pixels / 255).astype(dtype)
    limits = np.iinfo(dtype)
    return (pixels.astype(object) * ((limits.max - limits.min) // 255) + limits.min).astype(dtype)


def pages_in(path):
    return {source.page: source.read(full).pixels for source in gather(path)}


@settings(max_examples=150)
@given(
    dtype=st.sampled_from(["u1", "i1", "u2", "i2", "u4", "i4", "u8", "f2", "f4", "f8"]),
    order=st.sampled_from("<>"),
    planar=st.booleans(),
    colours=st.sampled_from([("minisblack", 1), ("miniswhite", 1), ("minisblack", 3), ("rgb", 3)]),
    extra=st.sampled_from([None, "unspecified", "unassalpha", "assocalpha"]),
    compression=st.sampled_from([None, "lzw", "zlib", "zstd", "packbits", "lzma"]),
    predictor=st.booleans(),
    layout=st.sampled_from([{}, {"rowsperstrip": 7}, {"tile": (16, 32)}]),
    big=st.booleans(),
    in_parts=st.booleans(),
)
def test_any_tiff_reads_as_its_picture(
    tmp_path_factory, dtype, order, planar, colours, extra, compression, predictor, layout, big,
    in_parts,
):  # fmt: skip
    photometric, count = colours
    shown = RGB if count == 3 else GREY[..., None]
    channels = 255 - shown if photometric == "miniswhite" else shown
    extras = ["unspecified"] * (count - 1) * (photometric != "rgb")
    if extra:
        channels = np.dstack([channels, np.full_like(GREY, 0 if extra == "unspecified" else 255)])
        extras.append(extra)
    data, options = stored_as(channels, dtype), {}
    if data.shape[2] == 1:
        data = data[..., 0]
    else:
        data = np.moveaxis(data, 2, 0) if planar else data
        options = {"planarconfig": "separate" if planar else "contig", "extrasamples": extras}
    path = tmp_path_factory.mktemp("tiff") / "a.tif"
    tifffile.imwrite(
        path, data, byteorder=order, photometric=photometric, compression=compression, bigtiff=big,
        predictor=predictor and compression in ("lzw", "zlib", "zstd") and dtype != "u8",
        **layout, **options,
    )  # fmt: skip
    (source,) = gather(path)
    with mock.patch.object(samples, "WHOLE_BYTES", 0 if in_parts else 1 << 30):
        bitmap = source.read_colour(full)
    assert (source.page, bitmap.visible) == (None, None)
    assert np.abs(bitmap.pixels.astype(int) - shown).max() <= 1


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("white", [255, 4095])
def test_few_bits_in_a_deep_colour_file_keep_all_their_tones(path, planar, white):
    data = np.moveaxis(deep(RGB, white), 2, 0) if planar else deep(RGB, white)
    tifffile.imwrite(path, data, photometric="rgb", planarconfig="separate" if planar else "contig")
    assert np.array_equal(source_for(path).read_colour(full).pixels, RGB)


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_packed_samples(path, bits):
    levels = deep(GREY, 2**bits - 1)
    tifffile.imwrite(path, levels.astype("u1" if bits < 8 else "u2"), bitspersample=bits)
    assert difference(read(path).pixels, levels / (2**bits - 1) * 255) < 0.5


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("P", None), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("YCbCr", "tiff_lzw"), ("CMYK", "jpeg"),
        ("LAB", None), ("1", "group3"), ("1", "tiff_ccitt"), ("LA", None),
    ],
)  # fmt: skip
def test_the_colour_spaces_and_codecs_of_libtiff(path, mode, compression):
    image = Image.fromarray(RGB).convert(mode)
    image.save(path, compression=compression, **({"quality": 98} if compression == "jpeg" else {}))
    assert difference(source_for(path).read_colour(full).pixels, image.convert("RGB")) < 4


def test_subsampled_chroma_without_jpeg(path):
    luma = GREY[:60, :82]
    blocks = luma.reshape(30, 2, 41, 2).swapaxes(1, 2).reshape(30, 41, 4)
    strip = zlib.compress(np.dstack([blocks, np.full((30, 41, 2), 128, np.uint8)]).tobytes())
    tifffile.imwrite(
        path, iter([strip]), shape=(60, 82, 3), dtype="u1", photometric="ycbcr", compression="zlib"
    )
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["YCbCrSubSampling"].overwrite((2, 2))
    assert np.array_equal(read(path).pixels, luma)


def test_deep_cmyk(path):
    tifffile.imwrite(path, deep(np.dstack([255 - RGB, 0 * GREY])), photometric="separated")
    assert np.array_equal(read(path).pixels, GREY)


@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_a_picture_in_any_one_channel_shows(path, count):
    for channel in range(count):
        data = np.zeros((*GREY.shape, count), np.uint16)
        data[..., channel] = deep(GREY)
        tifffile.imwrite(path, data, photometric="minisblack", planarconfig="contig")
        assert np.array_equal(read(path).pixels, GREY)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_faint_channel_counts_beside_bright_ones(path, count):
    data = np.zeros((count, 61, 83 * count), np.uint16)
    for channel in range(count):
        white = 300 if channel == count - 1 else 65535
        data[channel, :, 83 * channel : 83 * channel + 83] = deep(GREY, white)
    tifffile.imwrite(path, data, photometric="minisblack", planarconfig="separate")
    for part in np.hsplit(read(path).pixels, count):
        assert np.corrcoef(part.ravel(), GREY.ravel())[0, 1] > 0.98
        assert part.std() > 0.08 * GREY.std()


def test_an_extra_channel_shows_if_the_colours_are_empty(path):
    tifffile.imwrite(path, np.dstack([0 * RGB, GREY]), photometric="rgb", extrasamples=[0])
    assert np.array_equal(read(path).pixels, GREY)


def test_premultiplied_alpha(path):
    alpha = np.full_like(GREY, 128)
    tifffile.imwrite(path, np.dstack([RGB // 2, alpha]), photometric="rgb", extrasamples=[1])
    assert difference(read(path).pixels, read(np.dstack([RGB, alpha])).pixels) < 1


@pytest.mark.parametrize(
    ("dtype", "missing", "tag"),
    [
        ("f4", -9999, "-9999"), ("f4", -3.4028235e38, "-3.4028235e+38"), ("i2", -32768, "-32768"),
        ("u2", 65535, "65535"), ("f4", np.nan, "nan"), ("f4", -3.4028235e38, None),
    ],
)  # fmt: skip
def test_a_no_data_value_is_no_tone(path, dtype, missing, tag):
    data = GREY.astype(dtype)
    data[:, :30] = missing
    tifffile.imwrite(path, data, extratags=[(42113, "s", 0, tag)] if tag else [])
    pixels = read(path).pixels
    assert not pixels[:, :30].any()
    assert np.array_equal(pixels[:, 30:], GREY[:, 30:])


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"truncate": True},
        {"ome": True},
        {"ome": True, "tile": (32, 32), "compression": "zlib"},
        {"volumetric": True},
        {"volumetric": True, "tile": (4, 32, 32), "compression": "zlib"},
    ],
    ids=str,
)
def test_a_stack_has_all_its_slices(path, options):
    data = deep(SLICES if "volumetric" in options else SLICES.reshape(3, 2, 61, 83))
    tifffile.imwrite(path, data, photometric="minisblack", **options)
    pages = pages_in(path)
    assert list(pages) == [1, 2, 3, 4, 5, 6]
    assert np.array_equal(list(pages.values()), SLICES)


@pytest.mark.parametrize("huge", [False, True])
def test_a_scanimage_stack(path, monkeypatch, huge):
    with tifffile.TiffWriter(path) as file:
        for pixels in [*SLICES, *SLICES]:
            file.write(pixels, description="state.configPath=''", metadata=None)
    if huge:  # its frames are then worked out from their spacing
        monkeypatch.setattr(planes, "CHAINED_BYTES", 0)
        os.truncate(path, path.stat().st_size + 16)
    assert np.array_equal(list(pages_in(path).values()), [*SLICES, *SLICES])


@pytest.mark.parametrize("options", [{"imagej": True, "truncate": True}, {}], ids=str)
def test_a_truncated_stack_tells_of_its_loss(path, options):
    tifffile.imwrite(path, SLICES, photometric="minisblack", **options)
    os.truncate(path, path.stat().st_size // 2)
    first, *_, last = gather(path)
    assert np.array_equal(first.read(full).pixels, GREY)
    with pytest.raises(UnreadableImageError, match="truncated"):
        last.read(full)


@pytest.mark.parametrize("kind", ["svs", "unmarked", "ome"])
def test_the_levels_of_a_pyramid_are_not_pages(path, kind):
    slide = texture(1, 256, 192)
    plain = {"photometric": "rgb", "metadata": {} if kind == "ome" else None}
    if kind == "svs":
        plain["description"] = "Aperio Image Library v12\n256x192 |AppMag = 20"
    with tifffile.TiffWriter(path, ome=kind == "ome") as file:
        file.write(slide, tile=(32, 32), subifds=2 * (kind == "ome"), **plain)
        if kind == "svs":
            file.write(slide[::3, ::3], **plain)  # its thumbnail
        for step in (2, 4):
            file.write(slide[::step, ::step], tile=(32, 32), **plain)
        if kind == "svs":
            file.write(RGB, **plain)  # its label
    assert list(pages_in(path)) == [None]
    assert np.array_equal(read(path).pixels, grey(slide))


def test_a_page_of_half_the_size_is_still_a_page(path):
    with tifffile.TiffWriter(path) as file:
        file.write(texture(1, 166, 122), metadata=None)
        file.write(RGB, metadata=None)
    assert list(pages_in(path)) == [1, 2]


def test_reading_a_stack_takes_work_in_proportion_to_its_pages(path, monkeypatch):
    seeks, seek = [], tifffile.FileHandle.seek
    monkeypatch.setattr(tifffile.FileHandle, "seek", lambda *a: seeks.append(1) or seek(*a))
    work = []
    for count in (50, 200):
        tifffile.imwrite(path, np.zeros((count, 8, 8), np.uint8), metadata=None)
        seeks.clear()
        assert len(pages_in(path)) == count
        work.append(len(seeks))
    assert work[1] < 4.5 * work[0]


def test_a_chain_of_directories_that_loops(path):
    tifffile.imwrite(path, SLICES[:2], photometric="minisblack", metadata=None)
    with tifffile.TiffFile(path) as file:
        first, end = file.pages.first.offset, file.pages.next_page_offset
    with path.open("r+b") as file:
        file.seek(end)
        file.write(first.to_bytes(4, "little"))
    assert list(pages_in(path)) == [1, 2]
