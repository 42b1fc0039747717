"""Copies that only their pixels give away, and which file is then kept."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter

import cvpattern
from cvpattern.relations import traces
from scenes import as_jpeg, clutter, noisy
from test_duplicates import PHOTO, compressed, duplicates, flag, relations

GRAINY = Image.fromarray(noisy(np.asarray(PHOTO), 1, 3))
NEAREST = Image.Resampling.NEAREST


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("dithered.png", lambda image: image.convert("P")),
        ("one bit.png", lambda image: image.convert("1")),
        ("unfiltered.png", lambda image: image.resize((197, 148), NEAREST)),
        ("in blocks.png", lambda image: image.resize((736, 552), NEAREST)),
        ("enlarged.png", lambda image: image.resize((480, 360))),
        ("turned.png", lambda image: image.resize((480, 360)).transpose(Image.Transpose.ROTATE_90)),
        ("saved again.jpg", lambda image: image),
        ("once poor.jpg", lambda image: compressed(image, 30)),
        ("once poor.png", lambda image: compressed(image, 45)),
    ],
)
def test_the_original_is_kept_though_its_copy_seems_larger_or_less_compressed(name, change):
    GRAINY.save("original.jpg", quality=85)
    with Image.open("original.jpg") as original:
        change(original).save(name, quality=97)
    result = cvpattern.discover([name, "original.jpg"], method="whole-image")
    assert duplicates(result) == [((0, 1), 1)]


@pytest.mark.parametrize("blur", [0, 1.5])
@pytest.mark.parametrize("size", [(320, 240), (200, 150)])
def test_an_original_does_not_yield_to_a_jpeg_of_it(blur, size):
    original = GRAINY.filter(ImageFilter.GaussianBlur(blur))
    original.save("original.png")
    original.resize(size).save("copy.jpg", quality=80)
    result = cvpattern.discover(["copy.jpg", "original.png"], method="whole-image")
    assert duplicates(result) == [((0, 1), 1)]


def test_a_drawing_with_a_palette_has_lost_nothing():
    drawing = flag((200, 30, 30), (255, 255, 255), (30, 30, 200))
    drawing.quantize().save("drawing.png")
    drawing.save("copy.jpg", quality=90)
    assert duplicates(cvpattern.discover(["copy.jpg", "drawing.png"])) == [((0, 1), 1)]


@pytest.mark.parametrize(("quality", "step"), [(25, 115), (50, 58), (75, 29)])
def test_the_step_of_a_jpeg_shows_in_its_pixels(quality, step):
    assert traces.jpeg_step(as_jpeg(clutter(1), quality)) == pytest.approx(step, rel=0.15)


@pytest.mark.parametrize("size", [(320, 240), (7, 30), (1, 1)])
def test_what_was_never_a_jpeg_has_no_step(size):
    assert traces.jpeg_step(noisy(clutter(1), 1)[: size[1], : size[0]]) == 0


def test_a_collection_knows_the_colours_of_files_that_are_gone(tmp_path):
    (tmp_path / "in").mkdir()
    plain = flag((200, 30, 30), (255, 255, 255), (200, 30, 30))
    recoloured = Image.merge("RGB", PHOTO.split()[::-1])
    for number, image in enumerate([PHOTO, recoloured, plain, plain.resize((150, 100))]):
        image.save(f"in/{number}.png")
    collection = cvpattern.Collection("a.cvp")
    collection.add("in")
    shutil.rmtree("in")
    with pytest.warns(UserWarning, match="missing"):
        assert relations(collection.discover()) == ["edited"] * 2 + ["duplicate"] * 2
