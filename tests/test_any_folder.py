"""Discovery from end to end, on the files, threads and processes that users bring."""

import json
import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from cvpattern import SkippedImageWarning, UnreadableImageError, discover, load
from cvpattern.results.saving import to_json
from sample_files import WRITERS, deep, grey, texture

MOTIF = texture(100, 130, 110)


def scene(seed, x, y):
    pixels = texture(seed, 280, 210)
    pixels[y : y + 110, x : x + 130] = MOTIF
    return pixels


FIRST, SECOND = scene(1, 20, 15), scene(2, 135, 85)
BOXES = [(20, 15, 150, 125), (135, 85, 265, 195)]


def boxes(result):
    """The bounds of the one pattern's instances, by image."""
    (pattern,) = result.patterns
    instances = sorted(pattern.instances, key=lambda instance: instance.image)
    return np.array([(*each.polygon.min(axis=0), *each.polygon.max(axis=0)) for each in instances])


def assert_found(result):
    """One pattern, whose two outlines lie on the motif: by intersection over union of boxes."""
    for found, true in zip(boxes(result), np.array(BOXES), strict=True):
        shared = (np.minimum(found[2:], true[2:]) - np.maximum(found[:2], true[:2])).clip(0).prod()
        assert shared / ((found[2:] - found[:2]).prod() + MOTIF[..., 0].size - shared) > 0.75


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_the_pattern_of_its_clean_copy(tmp_path, name):
    WRITERS[name](tmp_path / name, SECOND)
    result = discover([FIRST, tmp_path], detail="fast")
    assert (result.images[1].width, result.images[1].height) == (280, 210)
    assert_found(result)


@pytest.mark.parametrize(
    "array",
    [
        (SECOND * 0.07).astype(np.uint8),
        (SECOND * 0.1 + 225).astype(np.uint8),
        deep(SECOND, 4095),
        SECOND / 255,
    ],
    ids=["dark", "faded", "12 bits", "float"],
)
def test_an_array_gives_the_pattern_of_its_clean_copy(array):
    result = discover({"clean": FIRST, "other": array})
    assert [image.path for image in result.images] == ["clean", "other"]
    assert_found(result)


def test_line_art_matches_as_ink_on_a_page():
    first, second = (grey(pixels) < 90 for pixels in (FIRST, SECOND))
    drawing = np.dstack([np.zeros_like(SECOND), second * np.uint8(255)])
    result = discover([~first, drawing])
    assert_found(result)
    assert np.array_equal(boxes(result), boxes(discover([~first, ~second])))


def test_hidden_pixels_do_not_match():
    alpha = np.full(SECOND.shape[:2], 255, np.uint8)
    alpha[85:195, 135:265] = 0
    assert discover([FIRST, np.dstack([SECOND, alpha])]).patterns == ()


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_pages_are_named_and_come_back_from_a_saved_result(tmp_path, name):
    first, *rest = map(Image.fromarray, (FIRST, texture(3, 280, 210), SECOND))
    first.save(tmp_path / name, save_all=True, append_images=rest)
    discover(tmp_path).save(tmp_path / "r.json")
    result = load(tmp_path / "r.json")
    assert_found(result)
    pages = {result.images[each.image].page for each in result.patterns[0].instances}
    assert pages == {1, 3}
    third = result.images[2].source.read_colour(lambda size: size).pixels
    assert np.abs(third.astype(int) - SECOND).mean() < 10


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(FIRST).save(tmp_path / "a.png")
    Image.fromarray(SECOND).save(tmp_path / "b\udcff [red].png")
    return tmp_path


def test_a_path_that_is_given_twice_is_not_its_own_copy(folder):
    result = discover([folder / "a.png", folder / ".." / folder.name / "a.png", folder / "a.png"])
    assert (len(result.images), result.patterns) == (1, ())


def test_blank_tiny_and_thin_images_are_valid_and_have_no_features():
    noise = np.random.default_rng(0).integers(0, 256, (1, 4000), np.uint8)
    empty = [np.zeros((90, 120), np.uint8), np.zeros((9, 9, 4), np.uint8), noise[:, :1]]
    result = discover([FIRST, SECOND, *empty, noise, noise.T])
    assert_found(result)
    assert {(image.features, image.matchable) for image in result.images[2:]} == {(0, False)}
    assert result.skipped == ()


def test_lost_files_are_listed_and_warned_of_or_raised(folder):
    (folder / "empty.jpg").touch()
    (folder / "half.png").write_bytes((folder / "a.png").read_bytes()[:9000])
    Image.fromarray(FIRST).save(folder / "vanishes.png")

    def remove(stage, done, total):
        (folder / "vanishes.png").unlink(missing_ok=True)

    with pytest.warns(SkippedImageWarning) as caught:
        result = discover(folder, progress=remove)
    assert_found(result)
    for lost, cause in zip(result.skipped, ("empty", "truncated", "no longer"), strict=True):
        assert cause in lost.reason
        assert any(lost.path in str(warning.message) for warning in caught)

    with pytest.raises(UnreadableImageError, match=r"half\.png.*truncated"):
        discover([folder / "a.png", folder / "half.png"], strict=True)
    with pytest.raises(ValueError, match=r"no usable image.*empty"):
        discover(folder / "empty.jpg")
    with pytest.raises(FileNotFoundError, match="nowhere"):
        discover([folder, folder / "nowhere"])


def found_as_json(threads):
    return to_json(discover([FIRST, SECOND], threads=threads))


def test_calls_from_several_threads_agree_and_restore_the_settings():
    before = cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(found_as_json, (1, 2, 3, 4))) == {found_as_json(1)}
    assert (cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS) == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_call_works_after_fork():
    expected = found_as_json(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(found_as_json, [2]).get(60) == expected


def test_the_command_line_passes_over_its_own_outputs(folder):
    (folder / "empty.jpg").touch()
    command = [sys.executable, "-m", "cvpattern", "discover", ".", "--report", "report"]
    runs = [
        subprocess.run([*command, "--json", name], cwd=folder, capture_output=True, check=True)
        for name in ("r.json", "-")
    ]
    assert runs[1].stdout == (folder / "r.json").read_bytes()
    assert len(json.loads(runs[1].stdout)["images"]) == 2
    assert rb"b\udcff [red].png" in runs[0].stdout
    assert runs[0].stderr == b"Warning: cannot read empty.jpg: the file is empty\n"


def test_ctrl_c_ends_the_command_without_waiting_for_its_tasks(folder):
    script = """if True:
        import os, threading
        from cvpattern import cli, reading
        def stall(source, fit):
            os.write(1, b"reading\\n")
            threading.Event().wait()
        reading.Source.read = stall
        cli.main()
    """
    command = [sys.executable, "-c", script, "discover", ".", "--json", "r.json"]
    with subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # background jobs ignore it
    ) as process:
        try:
            assert process.stdout.readline() == b"reading\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    assert not (folder / "r.json").exists()


@pytest.fixture
def nested(tmp_path):
    (tmp_path / "new").mkdir()
    Image.fromarray(FIRST).save(tmp_path / "new" / "a.png")
    Image.fromarray(SECOND).save(tmp_path / "b.png")
    return tmp_path


def test_a_folder_and_its_parent_are_compared_either_way_round(nested):
    for sets, names in (((nested / "new", nested), "ab"), ((nested, nested / "new"), "ba")):
        result = discover(sets[0], against=sets[1])
        assert [(i.set, i.path[-5]) for i in result.images] == [("a", names[0]), ("b", names[1])]
        assert result.status == {0: "matched"}


def test_a_set_against_itself_is_refused(nested):
    with pytest.raises(ValueError, match="same files"):
        discover(nested, against=nested)


def test_a_file_that_leaks_into_the_other_set_is_named(nested):
    with pytest.warns(UserWarning, match=r"1 image in common.*b\.png"):
        discover([nested / "b.png", FIRST], against=nested)
    (nested / "link.png").symlink_to("b.png")
    assert discover(nested / "link.png", against=nested).status == {0: "matched"}


def test_frames_from_an_iterator_are_not_copies_of_the_last(tmp_path):
    def refilled():
        buffer = np.empty_like(FIRST)
        for frame in (FIRST, SECOND):
            buffer[:] = frame
            yield buffer

    assert_found(discover(refilled()))
    pages = [Image.fromarray(frame) for frame in (FIRST, SECOND)]
    pages[0].save(tmp_path / "book.tif", save_all=True, append_images=pages[1:])
    with Image.open(tmp_path / "book.tif") as book:
        assert_found(discover(ImageSequence.Iterator(book)))


def test_pil_images_may_be_closed_by_their_iterator_but_not_before(nested):
    def opened():
        for path in (nested / "new" / "a.png", nested / "b.png"):
            with Image.open(path) as image:
                yield image

    assert_found(discover(opened()))
    with pytest.raises(ValueError, match="closed before it was loaded"):
        discover(list(opened()))
