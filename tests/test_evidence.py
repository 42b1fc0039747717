"""Only what was searched is shown, whatever has become of the files."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cvpattern
from archives import same, sizes, write_scenes
from cvpattern import Collection, SkippedImageWarning, UnreadableImageError
from cvpattern.collection import StaleCollectionWarning
from cvpattern.corpus import intake
from cvpattern.features.pictures import PixelCache
from sample_files import texture


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return list(write_scenes(Path("scans"), 4))


def replace_picture(path):
    Image.fromarray(texture(5, 240, 200)).save(path)


def instance_in(result, image):
    return next(each for each in result.patterns[0].instances if each.image == image)


@pytest.mark.parametrize("method", ["verified", "yuan"])
def test_the_digest_is_that_of_the_file(scans, method):
    cvpattern.discover("scans", method=method).save("result.json")
    digests = [image.digest for image in cvpattern.load("result.json").images]
    assert digests == [hashlib.sha256(path.read_bytes()).hexdigest() for path in scans]


def test_an_array_has_a_digest_whatever_its_layout_and_is_checked(scans):
    array = np.array(Image.open(scans[0]))
    result = cvpattern.discover([array, np.asfortranarray(array), array + np.uint8(1)])
    first, second, third = (image.digest for image in result.images)
    assert first == second != third
    array[:] = array[::-1]
    with pytest.raises(UnreadableImageError, match="has changed"):
        instance_in(result, 0).crop()


@pytest.mark.parametrize("kept", ["in memory", "in a file", "in a collection"])
def test_another_picture_of_the_same_size_is_never_shown(scans, kept):
    result = cvpattern.discover("scans")
    result.save("result.json")
    Collection("a.cvp").add("scans")
    replace_picture(scans[0])
    if kept == "in a file":
        result = cvpattern.load("result.json")
    elif kept == "in a collection":
        with pytest.warns(StaleCollectionWarning):
            result = cvpattern.discover("a.cvp")
    with pytest.raises(UnreadableImageError, match="has changed"):
        instance_in(result, 0).crop()
    with pytest.warns(UserWarning, match="cannot show 1 image.*has changed"):
        result.report("report")
    assert len(list(Path("report/report-files").glob("image-*"))) == 3


def test_a_result_without_digests_still_gives_its_crops():
    result = cvpattern.discover("scans")
    result.save("result.json")
    document = json.loads(Path("result.json").read_text())
    for image in document["images"]:
        del image["digest"], image["depth"]
    Path("result.json").write_text(json.dumps(document))
    loaded = cvpattern.load("result.json")
    assert loaded.images[0].digest is None
    assert instance_in(loaded, 0).crop().shape[2] == 3


def test_a_moved_result_passes_over_other_files_of_the_same_names(scans):
    cvpattern.discover("scans").save("result.json")
    replace_picture(Path(shutil.copytree("scans", "new/scans"), scans[0].name))
    loaded = cvpattern.load(shutil.move("result.json", "new"))
    assert loaded.images[0].source.path == scans[0].absolute()


@pytest.mark.parametrize("folder", ["scans", r"C:\Users\x\scans", r"\\host\share\x\scans"])
def test_a_result_from_windows_finds_its_images(scans, folder):
    cvpattern.discover("scans").save("result.json")
    document = json.loads(Path("result.json").read_text())
    for image, path in zip(document["images"], scans, strict=True):
        image["path"] = f"{folder}\\{path.name}"
    Path("result.json").write_text(json.dumps(document))
    loaded = cvpattern.load("result.json")
    assert [image.source.path for image in loaded.images] == [path.absolute() for path in scans]
    assert "Users" not in loaded.report("report").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("polygon", [], "polygon is empty"), ("mask", "AAAA", "mask of"), ("digest", "x", "digest")],
)
def test_a_damaged_field_is_named(field, value, message):
    cvpattern.discover("scans").save("result.json")
    document = json.loads(Path("result.json").read_text())
    record = document["patterns"][0]["instances"] if field == "polygon" else document["images"]
    record[0][field] = value
    Path("result.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"is damaged.*{message}"):
        cvpattern.load("result.json")


@pytest.fixture
def after_reading(monkeypatch):
    """Makes a ``progress`` that acts once all are read, with no room in the pixel cache."""
    monkeypatch.setattr(intake, "PixelCache", lambda: PixelCache(0))
    return lambda act: lambda stage, done, total: (stage, done) == ("Reading", total) and act()


@pytest.mark.parametrize(
    ("spoil", "reason"), [(Path.unlink, "no longer exists"), (replace_picture, "has changed")]
)
def test_files_that_are_lost_in_mid_run_are_skipped(scans, after_reading, spoil, reason):
    progress = after_reading(lambda: [spoil(path) for path in scans[:2]])
    with pytest.warns(SkippedImageWarning, match=reason):
        result = cvpattern.discover("scans", progress=progress)
    assert [each.path for each in result.skipped] == list(map(str, scans[:2]))
    assert [each.path for each in result.images] == list(map(str, scans[2:]))
    assert sizes(result) == [2]


def test_a_loss_in_mid_run_with_two_sets_or_with_strict(scans, after_reading):
    progress = after_reading(lambda: scans[0].unlink(missing_ok=True))
    with pytest.warns(SkippedImageWarning):
        result = cvpattern.discover(scans[:2], against=scans[2:], progress=progress)
    assert result.status == {0: "matched"}
    with pytest.raises(UnreadableImageError, match="no longer exists"):
        cvpattern.discover("scans", strict=True, progress=after_reading(scans[1].unlink))


def test_a_mask_may_be_deleted_in_mid_run(after_reading):
    Image.fromarray(np.arange(100).reshape(10, 10) > 9).save("mask.png")
    whole = cvpattern.discover("scans", masks="mask.png")
    progress = after_reading(Path("mask.png").unlink)
    assert same(cvpattern.discover("scans", masks="mask.png", progress=progress), whole)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_two_paths_to_one_file_are_a_leak(scans, link):
    for folder in ("train", "test"):
        Path(folder).mkdir()
        link(Path(folder, "a.png"), scans[0].absolute())
    assert cvpattern.discover("test", against="train").status == {0: "matched"}
    collection = Collection("a.cvp")
    collection.add("train")
    assert cvpattern.discover("test", against=collection).status == {0: "matched"}
    assert [each.path for each in collection.search("test/a.png").images][1:] == ["train/a.png"]
    collection.add("test")
    assert sizes(collection.discover()) == sizes(cvpattern.discover(["train", "test"])) == [2]
    assert collection.remove("test") == ["test/a.png"]
