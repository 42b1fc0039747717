"""The main job: its options, its inputs and its promises."""

from unittest import mock

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import cvpattern
from cvpattern.results.saving import to_json
from scenes import box, chart, clutter, lettered, noisy, paste, pattern_at, scenes_with


@pytest.fixture(scope="module")
def planted():
    """Two things in three scenes each, and the places of each."""
    first, here = scenes_with(clutter(1, 110, 120), 3, 1)
    second, there = scenes_with(clutter(2, 120, 100), 3, 2)
    return first + second, list(enumerate(here)), list(enumerate(there, start=3))


def by_name(result):
    return [
        (p.score, [(result.images[i.image].path, i.polygon.tolist()) for i in p.instances])
        for p in result.patterns
    ]


def test_the_thread_count_changes_no_byte(planted):
    results = {to_json(cvpattern.discover(planted[0], threads=count)) for count in (1, 2, 5)}
    assert len(results) == 1


def test_the_order_of_the_images_changes_no_pattern(planted):
    named = [(f"scene {number}", scene) for number, scene in enumerate(planted[0])]
    forwards = by_name(cvpattern.discover(dict(named)))
    assert len(forwards) == 2
    assert by_name(cvpattern.discover(dict(named[::-1]))) == forwards


def test_outlines_and_transforms_are_in_full_size_pixels(planted):
    scenes, places, _ = planted
    zooms = 1, 3, 7
    large = [cv2.resize(scenes[i], None, fx=zoom, fy=zoom) for i, zoom in enumerate(zooms)]
    corners = [(shape + 0.5) * zoom - 0.5 for (_, shape), zoom in zip(places, zooms, strict=True)]
    instances = pattern_at(cvpattern.discover(large), list(enumerate(corners)), 0.88).instances
    for instance in instances:
        moved = cv2.perspectiveTransform(corners[instances[0].image][None], instance.transform)[0]
        assert np.abs(moved - corners[instance.image]).max() < 0.6 * zooms[instance.image]


def test_an_outline_follows_a_concave_thing():
    art, shape = (
        clutter(1, 200, 200),
        [(0, 0), (70, 0), (70, 130), (200, 130), (200, 200), (0, 200)],
    )
    scenes, places = [clutter(seed, 400, 300) for seed in (2, 3, 4)], []
    for number, scene in enumerate(scenes):
        left, top = 30 + 60 * number, 20 + 30 * number
        scene[top : top + 200, left : left + 70] = art[:, :70]
        scene[top + 130 : top + 200, left : left + 200] = art[130:]
        places.append((number, np.add(shape, (left, top))))
    pattern_at(cvpattern.discover(scenes), places, 0.8)


def test_features_alone_give_the_same_patterns(planted):
    scenes, here, there = planted
    own = [cvpattern.Features(f.keypoints, f.descriptors) for f in map(cvpattern.extract, scenes)]
    result = cvpattern.discover(own)
    pattern_at(result, here, 0.6)
    pattern_at(result, there, 0.6)


def test_against_reports_only_what_both_sets_hold(planted):
    scenes, _, _ = planted
    blank = np.zeros((50, 50), np.uint8)
    result = cvpattern.discover([scenes[0], scenes[3], scenes[4], blank], against=scenes[1:3])
    assert [sorted(i.image for i in p.instances) for p in result.patterns] == [[0, 4, 5]]
    assert [image.set for image in result.images] == list("aaaabb")
    assert list(result.status.values()) == ["matched", "unmatched", "unmatched", "unmatchable"]


def test_duplicates_in_one_set_do_not_crowd_out_the_other(planted):
    burst = [noisy(planted[0][0], seed) for seed in range(20)]
    result = cvpattern.discover(burst, against=[planted[0][1]])
    assert set(result.status.values()) == {"matched"}


@pytest.mark.parametrize("form", ["one", "mapping", "folder"])
def test_masks_hide_a_thing(form, tmp_path):
    (tmp_path / "masks").mkdir()
    (tmp_path / "images").mkdir()
    mask = np.full((60, 100), 255, np.uint8)
    mask[:, :50] = 0
    for number in (0, 1):
        scene = clutter(number, 400, 240)
        paste(scene, clutter(5, 110, 110), (90, 100 + 30 * number))
        paste(scene, clutter(6, 110, 110), (300, 140 - 30 * number))
        Image.fromarray(scene).save(tmp_path / "images" / f"{number}.jpg", quality=95)
    Image.fromarray(mask).save(tmp_path / "masks" / "1.png")
    masks = {"one": mask, "mapping": {"1.jpg": mask > 0}, "folder": tmp_path / "masks"}[form]
    result = cvpattern.discover(tmp_path / "images", masks=masks)
    pattern_at(result, [(0, box(245, 85, 110, 110)), (1, box(245, 55, 110, 110))])
    assert len(result.patterns) == 1


@pytest.mark.parametrize("form", ["bool", "zeros and ones", "transparent"])
def test_a_mask_keeps_a_thing_out_of_an_outline(form):
    ones = np.ones((240, 320), np.uint8)
    ones[:, 250:] = 0
    erased = np.dstack([np.full_like(ones, 255), 255 * ones])
    mask = {"bool": ones > 0, "zeros and ones": ones, "transparent": erased}[form]
    result = cvpattern.discover([clutter(1), noisy(clutter(1), 1)], masks=mask)
    pattern_at(result, [(0, box(0, 0, 250, 240)), (1, box(0, 0, 250, 240))], 0.85)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"mirrors": True}, TypeError, "did you mean 'mirror'"),
        ({"epsilon": 100}, TypeError, "option of 'yuan'"),
        ({"method": "sift"}, ValueError, "method must be one of"),
        ({"detail": "high"}, ValueError, "detail must be one of"),
        ({"threads": 0}, ValueError, "threads"),
        ({"progress": True}, TypeError, "progress must be a function"),
        ({"masks": [np.ones((4, 4))]}, TypeError, "masks cannot be a list"),
        ({"masks": {0: np.ones((4, 4))}}, TypeError, "keys of masks"),
        ({"mirror": "no"}, TypeError, "mirror"),
        ({"masks": {"other.jpg": np.ones((4, 4))}}, ValueError, "other.jpg"),
    ],
)
def test_a_wrong_option_is_named(options, error, words):
    with pytest.raises(error, match=words):
        cvpattern.discover([clutter(1)], **options)


@pytest.mark.parametrize(
    ("keypoints", "descriptors", "words"),
    [
        (np.ones((3, 2)), np.ones((3, 128)), r"keypoints must have shape \(n, 4\)"),
        (np.full((3, 4), np.nan), np.ones((3, 128)), "keypoints holds NaN"),
        (np.ones((3, 4)), np.full((3, 128), 0.5), "whole numbers"),
        (np.ones((3, 4)), np.ones((2, 128)), "3 keypoints but 2 descriptors"),
        (np.zeros((3, 4)), np.ones((3, 128)), "positive scales"),
        ((cv2.KeyPoint(1, 2, 3),), np.ones((1, 128)), "convert OpenCV's"),
        (np.ones((3, 4)), None, "3 keypoints but 0 descriptors"),
    ],
)
def test_wrong_features_are_named(keypoints, descriptors, words):
    with pytest.raises((TypeError, ValueError), match=words):
        cvpattern.Features(keypoints, descriptors)


@settings(max_examples=150)
@given(
    count=st.sampled_from([0, 1, 3, 12, 80]),
    spread=st.tuples(*[st.sampled_from([0, 1e-6, 3, 300, 9e8])] * 2),
    offset=st.sampled_from([0, -1e3, 1e6]),
    scale=st.sampled_from([1e-30, 3, 1e9]),
    kinds=st.sampled_from([1, 3, 80]),
    size=st.sampled_from([None, (1, 1), (300, 300), (2**31 - 1, 2)]),
    images=st.integers(1, 3),
)
def test_degenerate_features_give_a_sound_result(count, spread, offset, scale, kinds, size, images):
    rng = np.random.default_rng(count)
    keypoints = rng.random((count, 4)) * (*spread, 0, 6) + (offset, offset, scale, 0)
    descriptors = rng.integers(0, 80, (kinds, 128))[np.arange(count) % kinds]
    features = [
        cvpattern.Features(keypoints + np.array([i, 0, 0, 0]), descriptors, size=size)
        for i in range(images)
    ]
    # Past the check that keypoints lie in their image: the core must not rely on it.
    with mock.patch("cvpattern.corpus.intake._check_inside"):
        result = cvpattern.discover(features, within_image=True, negatives=True)
    assert len(result.images) == images
    for instance in (i for pattern in result.patterns for i in pattern.instances):
        assert len(instance.polygon) >= 3
        assert np.isfinite(instance.polygon).all()
        assert np.isfinite(instance.transform).all()


def test_a_checkerboard_is_no_pattern_but_its_duplicates_are():
    board = (np.indices((900, 900)) // 15).sum(axis=0) % 2 == 0
    board[:40, :40] = True
    assert cvpattern.discover(board).patterns == ()
    result = cvpattern.discover([board] * 12)
    assert [len(pattern.instances) for pattern in result.patterns] == [12]
    assert len(result.links) < 24


@pytest.mark.parametrize(
    "plain",
    [lettered(np.full((300, 400), 255, np.uint8), "7", (190, 140), 20, 0), clutter(3)[:12, :12]],
    ids=["nearly blank", "tiny"],
)
def test_identical_images_are_found_however_few_their_features(plain):
    blank = np.zeros_like(plain)
    result = cvpattern.discover([plain, blank, plain, blank, plain])
    assert [sorted(i.image for i in p.instances) for p in result.patterns] == [[0, 2, 4]]
    assert [image.matchable for image in result.images] == [True, False, True, False, True]
    assert cvpattern.discover([plain, plain], against=clutter(1)).patterns == ()
    result = cvpattern.discover([plain, plain], against=[plain, plain])
    assert result.status == {0: "matched", 1: "matched"}
    for link in result.links:
        ends = (result.patterns[0].instances[end].image for end in link.instances)
        assert {result.images[end].set for end in ends} == {"a", "b"}


@pytest.mark.parametrize(("shift", "size"), [(0, (240, 320)), (-150, None)])
def test_keypoints_outside_their_image_are_refused(shift, size):
    own = cvpattern.extract(clutter(1, 320, 240))
    moved = own.keypoints + np.array([shift, 0, 0, 0])
    with pytest.raises(ValueError, match="keypoints lie outside"):
        cvpattern.discover(cvpattern.Features(moved, own.descriptors, size=size))


def test_the_summary_says_when_two_sets_share_only_a_layout(planted):
    result = cvpattern.discover([chart(1), planted[0][0]], against=[chart(2), planted[0][1]])
    assert result.status == {0: "unmatched", 1: "matched"}
    assert "such as a watermark or axes: 1." in result.summary()
