"""Which files count as images, what they are called, and why some are lost."""

import io
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cvpattern import Features, UnreadableImageError
from cvpattern.reading import REPORT_MARKER, Source, gather, source_for
from sample_files import WRITERS, png_bytes, texture

RGB = texture(0, 120, 90)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(RGB).save(name, "JPEG")


def names(inputs):
    return [source.name for source in gather(inputs)]


def reasons(inputs):
    """Why each lost image is lost, whether that shows on listing or on reading."""
    lost = []
    for entry in gather(inputs):
        try:
            if isinstance(entry, UnreadableImageError):
                raise entry
            entry.read(lambda size: (30, 20))
        except UnreadableImageError as error:
            lost.append((error.path, error.reason))
    return lost


def test_nested_folders_and_odd_names():
    odd = ["p/.hidden.jpg", "p/[red] a b.jpg", "p/é 写真.JPEG", os.fsdecode(b"p/\xff\xfe.jpg")]
    put(*odd, "p/x/a.jpg", "p/x/deep/a.jpg", "p/y/a.jpg")
    assert names("p") == [*odd, "p/x/a.jpg", "p/x/deep/a.jpg", "p/y/a.jpg"]
    assert reasons("p") == []


def test_a_file_counts_once_for_each_path_to_it():
    put("p/b.jpg", "p/real/c.jpg", "elsewhere/d.jpg")
    Path("p/a.jpg").symlink_to("b.jpg")
    Path("p/hard.jpg").hardlink_to("p/b.jpg")
    Path("p/alias").symlink_to("real")
    Path("p/outside").symlink_to("../elsewhere")
    found = names(["p", "p/b.jpg", Path("p/../p/b.jpg").absolute(), "p/real"])
    assert found == [
        "p/a.jpg", "p/b.jpg", "p/hard.jpg", "p/real/c.jpg", "p/alias/c.jpg", "p/outside/d.jpg",
    ]  # fmt: skip


def test_the_parent_of_a_link_is_that_of_its_target():
    put("a.jpg", "far/a.jpg", "far/inner/b.jpg")
    Path("link").symlink_to("far/inner")
    assert names(["a.jpg", "link/../a.jpg", "far/a.jpg"]) == ["a.jpg", "link/../a.jpg"]


def test_link_loops_end_and_do_not_lead_out_of_the_folder():
    put("p/x/a.jpg", "p/y/b.jpg", "private.jpg")
    for link, target in {"self": "self", "up": "..", "x/y": "../y", "y/x": "../x"}.items():
        Path("p", link).symlink_to(target)
    assert names("p") == ["p/x/a.jpg", "p/y/b.jpg", "p/x/y/b.jpg", "p/y/x/a.jpg"]


@pytest.mark.parametrize("shell_glob", [False, True])
def test_junk_is_passed_over_quietly(shell_glob):
    put("p/a.jpg", "p/a.THM", "p/report/crop.jpg", "p/x/@eaDir/a.jpg", "p/x/.thumbnails/a.jpg")
    for name in (".DS_Store", "._a.jpg", "Thumbs.db", "a.jpg.xmp", "a.json", "desktop.ini"):
        Path("p", name).write_bytes(b"\0\5\26\7 junk")
    Path("p/notes.txt").touch()
    Path("p/report", REPORT_MARKER).touch()
    assert names(list(Path("p").iterdir()) if shell_glob else "p") == ["p/a.jpg"]


def test_other_files_are_lost_only_if_they_are_named():
    Path("film.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    os.mkfifo("pipe")
    assert gather(".") == []
    assert reasons(["film.mp4", "pipe"]) == [
        ("film.mp4", "it is not an image, or not in a supported format"),
        ("pipe", "it is not a regular file"),
    ]


def test_each_lost_file_has_its_cause():
    Path("empty.jpg").touch()
    Path("page.png").write_text("<html>404</html>")
    Path("logo.svg").write_text("<svg/>")
    Path("dangling.jpg").symlink_to("gone.jpg")
    Path("bomb.png").write_bytes(png_bytes(60000, 60000, b""))
    Image.fromarray(RGB).save("raw.NEF", "TIFF")
    expected = {
        "bomb.png": "limit of 250 megapixels",
        "dangling.jpg": "link",
        "empty.jpg": "empty",
        "logo.svg": ".svg files are not supported",
        "page.png": "not an image",
        "raw.NEF": "camera raw",
    }
    lost = dict(reasons("."))
    assert lost.keys() == expected.keys()
    assert all(expected[name] in lost[name] for name in lost), lost


@pytest.mark.parametrize("share", [0.004, 0.6])
@pytest.mark.parametrize(
    "name",
    [
        "baseline.jpg", "progressive.jpg", "palette.png", "colour16.png", "lzw.tif", "big.tif",
        "colour16.tif", "lossy.webp", "plain.avif", "plain.bmp", "plain.ppm", "plain.jp2",
        "colour16.jp2", "phone.heic", "scan.pdf",
    ],
)  # fmt: skip
def test_truncated_files_are_lost(name, share):
    WRITERS[name](Path(name), RGB)
    os.truncate(name, max(20, int(Path(name).stat().st_size * share)))
    ((path, reason),) = reasons(".")
    assert path == name
    assert "truncated" in reason


def test_the_whole_pages_of_a_truncated_tiff_are_kept():
    page = Image.fromarray(RGB)
    page.save("book.tif", save_all=True, append_images=[page, page], compression="tiff_lzw")
    os.truncate("book.tif", Path("book.tif").stat().st_size * 5 // 6)
    assert [source.page for source in gather(".")] == [1, 2, 3]
    ((_, reason),) = reasons(".")
    assert reason.startswith("page 3: the file is damaged or truncated")


def test_a_file_that_vanishes_or_changes():
    put("a.jpg", "b.jpg")
    source, _ = gather(".")
    Path("a.jpg").unlink()
    assert reasons(source) == [("a.jpg", "the file no longer exists")]
    assert "has changed" in reasons(source_for("b.jpg", size=(90, 120)))[0][1]


def test_files_and_folders_without_permission(monkeypatch):
    def refuse(*arguments):
        raise PermissionError(13, "Permission denied")

    put("p/a.jpg")
    monkeypatch.setattr(Path, "open", refuse)  # a mode of 000 would not stop root
    assert reasons("p") == [("p/a.jpg", "permission denied")]
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert reasons("p") == [("p", "cannot list the folder: permission denied")]


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    WRITERS["phone.heic"](Path("phone.heic"), RGB)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert 'pip install ".[heic]"' in reasons(".")[0][1]


@pytest.mark.parametrize("path", ["nowhere", "", "a.jpg/b.jpg"])
def test_a_named_path_must_exist(path):
    put("a.jpg")
    with pytest.raises(FileNotFoundError, match=f"'{path}'"):
        gather(["a.jpg", path])


def test_names_of_images_in_memory():
    put("a.jpg")
    features = Features(np.ones((1, 4)), np.ones((1, 128)))
    assert names([RGB, Image.fromarray(RGB), "a.jpg", RGB]) == [
        "array 0", "image 1", "a.jpg", "array 3",
    ]  # fmt: skip
    assert names({"x": RGB, "y": "a.jpg", "z": features}) == ["x", "y", "z"]
    assert names(np.array(["a.jpg"])) == names(Path().glob("*.jpg")) == ["a.jpg"]
    assert gather(features) == [features]
    assert all(isinstance(entry, Source) and entry.path is None for entry in gather({"a.jpg": RGB}))


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        (np.zeros((3, 50, 60)), ValueError, r"\(3, 50, 60\).*last axis"),
        (np.zeros((2, 50, 60, 3)), ValueError, r"list\(array\)"),
        (np.zeros(7), ValueError, "shape"),
        (np.zeros((0, 5)), ValueError, "shape"),
        (np.zeros((5, 5), complex), TypeError, "complex"),
        ({"scan": np.full((5, 5), np.nan)}, ValueError, "scan.*NaN"),
        ({"all": "."}, ValueError, "one image"),
        ({"two": [RGB, RGB]}, TypeError, "one image"),
        ([None], TypeError, "NoneType"),
        (b"a.jpg", TypeError, "bytes"),
        (io.StringIO("a.jpg"), TypeError, "StringIO"),
    ],
)
def test_wrong_inputs_are_errors(inputs, error, message):
    with pytest.raises(error, match=message):
        gather(inputs)


def test_the_error_is_printable_and_picklable():
    error = pickle.loads(pickle.dumps(UnreadableImageError("a\udcff\x1b.jpg", "empty")))
    assert str(error) == r"cannot read a\udcff\x1b.jpg: empty"
