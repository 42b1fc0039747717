"""A report or a collection can be passed on: neither holds what the user kept out of it."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cvpattern
from archives import as_first_release, sizes, stored, write_scenes
from cvpattern import Collection, Skipped
from cvpattern.collection.database import Database
from cvpattern.reading import working
from cvpattern.report.names import Names
from cvpattern.results.crops import read_pixels
from planted_results import planted, with_images
from sample_files import texture

SECRET = np.s_[170:195, 11:120]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labelled_scans(seed, zoom=1):
    """The same scenes in scans/, with a label of their own. Returns the mask that hides it."""
    allowed = np.ones((200, 240), bool)
    allowed[SECRET] = False
    for path in write_scenes(Path("scans"), 3):
        scene = Image.open(path).convert("RGB").resize((round(240 * zoom), round(200 * zoom)))
        hidden = ~np.asarray(Image.fromarray(allowed).resize(scene.size))
        pixels = np.array(scene)
        pixels[:20], pixels[20:40, :9] = 0, 255  # the whole range, so that none is stretched
        pixels[hidden] = np.random.default_rng(seed).choice([0, 255], (hidden.sum(), 1))
        Image.fromarray(pixels).save(path)
    return ~hidden


def pictures_in(report):
    return {path.read_bytes() for path in report.parent.rglob("*.jpg")}


@pytest.mark.parametrize("zoom", [0.6, 1, 3.3])
def test_what_a_mask_hides_leaves_no_trace(zoom):
    traces = []
    for seed in (1, 2):
        mask = labelled_scans(seed, zoom)
        result = cvpattern.discover("scans", masks=mask)
        result.save("result.json")
        collection = Collection(f"{seed}.cvp")
        collection.add("scans", masks=mask)
        results = result, cvpattern.load("result.json"), collection.discover()
        shown = [pictures_in(each.report("report")) for each in results]
        # The query is searched whole, so only its own picture is the same.
        hits = collection.search("scans/0-00.png")
        assert all(shown)
        traces.append((shown, stored(f"{seed}.cvp"), read_pixels(hits.images[0]).tobytes()))
    assert traces[0] == traces[1]


def test_a_crop_hides_what_the_mask_hides_and_little_more():
    mask = labelled_scans(1)
    result = cvpattern.discover("scans", masks=mask)
    whole = replace(result.patterns[0].instances[0], polygon=np.array([[0, 0], [239, 199.0]]))
    result = replace(result, patterns=(replace(result.patterns[0], instances=(whole,)),))
    crop = result.patterns[0].instances[0].crop()
    original = np.asarray(Image.open(result.images[whole.image].path))
    assert (crop[SECRET] == 128).all()
    assert np.array_equal(crop[mask], original[mask])


def test_the_edge_of_a_mask_is_no_pattern():
    mask = np.kron(np.random.default_rng(0).random((12, 16)) > 0.3, np.ones((25, 25), bool))
    images = [texture(seed, 400, 300) for seed in range(4)]
    assert cvpattern.discover(images, masks=mask).patterns == ()


@pytest.fixture
def first_release(monkeypatch):
    """A collection that holds the pixels under its masks, and one row of them."""
    mask = labelled_scans(1)
    with monkeypatch.context() as patch:
        patch.setattr(working, "smoothed_over", lambda pixels, allowed: pixels)
        collection = Collection("old.cvp")
        collection.add("scans", masks=mask)
        collection.discover()
    as_first_release("old.cvp")
    row = np.asarray(Image.open("scans/0-00.png").convert("L"))[SECRET][9].tobytes()
    assert row in Path("old.cvp").read_bytes()
    return mask, row


def test_an_old_collection_loses_its_hidden_pixels_without_its_files(first_release):
    mask, row = first_release
    shutil.move("scans", "away")
    collection = Collection("old.cvp")
    assert row not in (upgraded := Path("old.cvp").read_bytes())
    assert (len(Collection("old.cvp")), Path("old.cvp").read_bytes()) == (3, upgraded)
    shutil.move("away", "scans")
    assert sizes(collection.discover()) == [3]
    assert not collection.add("scans", masks=mask).added


def test_an_old_collection_that_is_read_only_opens_and_says_so(first_release, monkeypatch):
    def refuse(self):
        raise PermissionError("it is read-only")

    monkeypatch.setattr(Database, "writing", refuse)
    with pytest.warns(UserWarning, match="still holds the pixels under its masks"):
        assert len(Collection("old.cvp")) == 3


def test_a_mask_that_comes_later_removes_what_was_stored(first_release):
    mask, row = first_release
    collection = Collection("a.cvp")
    collection.add("scans")
    assert row in Path("a.cvp").read_bytes()
    collection.add("scans", masks=mask)
    assert row not in Path("a.cvp").read_bytes()


@pytest.mark.parametrize("kept", ["in a file", "in a collection"])
@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        (["secret/a/train", "other/test"], ["train/cats/0-00.png", "test/1-00.png"]),
        (["secret/a/train", "secret/a/more"], ["train/cats/0-00.png", "more/2-00.png"]),
        (["other/test", "secret/test"], ["test/1-00.png", "test (2)/3-00.png"]),
        (["secret/a/more/2-00.png", "other/test"], ["2-00.png", "test/1-00.png"]),
        (["secret/a"], ["more/2-00.png", "train/cats/0-00.png"]),
    ],
)
def test_the_report_shows_no_folder_above_those_that_were_named(tmp_path, kept, inputs, names):
    for seed, folder in enumerate(
        ["secret/a/train/cats", "other/test", "secret/a/more", "secret/test"]
    ):
        write_scenes(Path(folder), 1, seed)
    inputs = [tmp_path / each for each in inputs]
    if kept == "in a collection":
        Collection("a.cvp").add(inputs)
        inputs = "a.cvp"
    cvpattern.discover(inputs).save("result.json")
    result = cvpattern.load("result.json")
    lost = Skipped(path=str(tmp_path / "secret/x.png"), reason="the file is empty")
    page = replace(result, skipped=(lost,)).report("report").read_text(encoding="utf-8")
    assert Names(result).images == names
    assert not any(word in page for word in ("secret", "other/", tmp_path.name))


def test_a_skipped_file_is_shown_within_a_named_folder_or_by_its_name_alone():
    result = with_images(planted(Path("photos")), depth=[2] * 5)
    lost = [Skipped(path=path, reason="") for path in ("photos/a/b.png", "../secret/c.png")]
    assert Names(replace(result, skipped=tuple(lost))).skipped == ["photos/a/b.png", "c.png"]


def test_a_result_that_does_not_say_what_was_named_shows_no_folder_above_its_images():
    paths = [
        "/home/x/case/a/1.png",
        "/home/x/case/a/b/2.png",
        "/mnt/c/3.png",
        r"D:\x\d\4.png",
        "e/5",
    ]
    names = Names(with_images(planted(Path("photos")), path=paths))
    assert (names.subject, names.images) == (
        "",
        ["a/1.png", "a/b/2.png", "c/3.png", "d/4.png", "e/5"],
    )
