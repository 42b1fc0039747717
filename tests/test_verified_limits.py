"""What must not be found, and small or faint things that must."""

import cv2
import numpy as np
import pytest

import cvpattern
from scenes import (
    box,
    clutter,
    lattice,
    noisy,
    ornament,
    paste,
    pattern_at,
    scenes_with,
    text_page,
)


def test_unrelated_clutter_gives_nothing():
    assert (
        cvpattern.discover([clutter(seed) for seed in range(20)], within_image=True).patterns == ()
    )


@pytest.mark.parametrize("kind", ["dots", "squares", "bricks"])
def test_lattices_give_nothing(kind):
    images = [lattice(seed, kind) for seed in range(4)]
    assert cvpattern.discover(images, within_image=True).patterns == ()


@pytest.mark.parametrize("height", [11, 20])
def test_different_text_in_one_typeface_gives_nothing(height):
    pages = [text_page(seed, (480, 640), height) for seed in range(12)]
    assert cvpattern.discover(pages).patterns == ()


def test_the_same_page_twice_is_found():
    pages = [text_page(seed, (480, 640)) for seed in range(3)]
    rescan = np.full((640, 480), 240, np.uint8)
    paste(rescan, pages[0], (243, 315), 2, 0.97)
    (pattern,) = cvpattern.discover([*pages, noisy(rescan, 1)]).patterns
    assert {instance.image for instance in pattern.instances} == {0, 3}


@pytest.mark.parametrize(("width", "height"), [(400, 200), (560, 700)])
def test_a_crop_of_a_page_of_small_type_is_found(width, height):
    page = text_page(0)
    result = cvpattern.discover([page, page[100 : 100 + height, 40 : 40 + width]])
    pattern_at(result, [(0, box(40, 100, width, height)), (1, box(0, 0, width, height))])


def test_an_ornament_is_the_only_pattern_on_large_pages_of_text():
    pages = [text_page(seed, (3000, 4400), 52) for seed in range(4)]
    places = [
        (number, paste(page, ornament(1, 300), (700 + 500 * number, 3500 - 800 * number)))
        for number, page in enumerate(pages)
    ]
    result = cvpattern.discover(pages)
    pattern_at(result, places, 0.8)
    assert len(result.patterns) == 1


def test_fine_detail_finds_a_small_stamp_in_a_large_scan():
    scans = [cv2.resize(clutter(seed, 400, 300), (4000, 3000)) for seed in (1, 2)]
    places = [
        (i, paste(scan, ornament(1, 150), (900 + 1700 * i, 1500), 20 * i))
        for i, scan in enumerate(scans)
    ]
    pattern_at(cvpattern.discover(scans, detail="fine"), places, 0.85)


def test_thumbnails_are_paired_with_their_crops():
    thumbnails = [
        cv2.resize(clutter(seed, 128, 128), (64, 64), interpolation=cv2.INTER_AREA)
        for seed in range(20)
    ]
    result = cvpattern.discover(thumbnails + [each[6:57, 9:60] for each in thumbnails])
    pairs = sorted(sorted(i.image for i in pattern.instances) for pattern in result.patterns)
    assert pairs == [[number, number + 20] for number in range(20)]


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_a_faint_thing_among_strong_clutter_is_found(seed):
    faint = (110 + clutter(seed, 150, 150) // 6).astype(np.uint8)
    scenes, corners = scenes_with(faint, 3, size=(640, 480))
    pattern_at(cvpattern.discover(scenes), list(enumerate(corners)))


def test_images_with_too_few_features_are_named():
    result = cvpattern.discover({"blank": np.zeros((80, 80), np.uint8), "busy": clutter(1)})
    assert [image.matchable for image in result.images] == [False, True]
    assert "blank" in result.summary()


def test_the_score_rises_with_evidence():
    large, _ = scenes_with(clutter(1, 130, 130), 2, 1)
    small, _ = scenes_with(clutter(2, 80, 80), 2, 2)
    few = cvpattern.discover(large + small).patterns

    assert [{i.image for i in pattern.instances} for pattern in few] == [{0, 1}, {2, 3}]
    assert few[0].score > few[1].score > 0


@pytest.mark.parametrize("seed", range(3))
def test_features_that_are_all_alike_give_nothing(seed):
    rng = np.random.default_rng(seed)
    keypoints = rng.uniform((0, 0, 2, 0), (320, 240, 4, 6), (3, 2000, 4))
    images = [cvpattern.Features(k, np.zeros((2000, 128)), size=(320, 240)) for k in keypoints]
    assert cvpattern.discover(images).patterns == ()
