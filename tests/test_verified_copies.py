"""Several copies in one image, mirrors and negatives."""

import numpy as np
import pytest

import cvpattern
from scenes import clutter, noisy, paste, pattern_at, scenes_with

ART = clutter(1, 100, 120)


def shelf(seed, columns, rows=1, gap=0):
    scene = clutter(seed, 160 + (100 + gap) * columns, 120 + (120 + gap) * rows)
    places = [
        paste(scene, ART, (129.5 + (100 + gap) * column, 119.5 + (120 + gap) * row))
        for row in range(rows)
        for column in range(columns)
    ]
    return noisy(scene, seed), places


def test_a_cloned_region_is_found_in_a_single_image():
    scene = clutter(2, 480, 320)
    places = [(0, paste(scene, ART, (110, 120))), (0, paste(scene, ART, (340, 190), 35, 1.2))]
    result = cvpattern.discover(scene)
    pattern_at(result, places, 0.8)
    assert len(result.patterns) == 1
    assert result.options["within_image"]


@pytest.mark.parametrize(
    ("columns", "rows", "gap"), [(2, 1, 0), (3, 1, 6), (5, 1, 0), (3, 2, 4), (4, 3, 10)]
)
def test_copies_side_by_side_are_one_pattern(columns, rows, gap):
    scene, places = shelf(2, columns, rows, gap)
    result = cvpattern.discover(scene)
    pattern_at(result, [(0, place) for place in places])
    assert len(result.patterns) == 1


def test_repeats_in_one_image_only_are_reported_on_request():
    scene, places = shelf(2, 2)
    assert cvpattern.discover([scene, clutter(3)]).patterns == ()
    result = cvpattern.discover([scene, clutter(3)], within_image=True)
    pattern_at(result, [(0, place) for place in places])


@pytest.mark.parametrize("counts", [(4, 1), (3, 2), (3, 3, 1), (3, 3)])
def test_rows_in_several_images_are_one_pattern(counts):
    shelves = [shelf(10 + number, count) for number, count in enumerate(counts)]
    result = cvpattern.discover([scene for scene, _ in shelves])
    pattern_at(result, [(i, place) for i, (_, places) in enumerate(shelves) for place in places])
    assert len(result.patterns) == 1


def test_mirrored_copies_are_flagged_against_the_majority():
    plain, _ = scenes_with(ART, 3, 1)
    mirrored, _ = scenes_with(ART[:, ::-1].copy(), 1, 2)
    (pattern,) = cvpattern.discover(mirrored + plain).patterns
    assert {i.image: i.mirrored for i in pattern.instances} == {
        0: True,
        1: False,
        2: False,
        3: False,
    }
    assert all((np.linalg.det(i.transform) < 0) == i.mirrored for i in pattern.instances)
    (pattern,) = cvpattern.discover(mirrored + plain, mirror=False).patterns
    assert {instance.image for instance in pattern.instances} == {1, 2, 3}


@pytest.mark.parametrize("mirrored", [False, True])
def test_negatives_are_found_on_request(mirrored):
    plain, here = scenes_with(ART, 1, 1)
    negative, there = scenes_with(255 - (ART[:, ::-1] if mirrored else ART), 1, 2)
    assert cvpattern.discover(plain + negative).patterns == ()
    result = cvpattern.discover(plain + negative, negatives=True)
    second = pattern_at(result, [(0, here[0]), (1, there[0])]).instances[1]
    assert (second.inverted, second.mirrored) == (True, mirrored)


@pytest.mark.parametrize("degrees", [0, 25])
def test_a_symmetric_thing_is_not_its_own_copy(degrees):
    scene = clutter(2, 400, 300)
    paste(scene, np.hstack([ART, ART[:, ::-1]]), (200, 150), degrees)
    assert cvpattern.discover(scene).patterns == ()


def test_a_symmetric_thing_is_not_mirrored_in_another_image():
    scenes, corners = scenes_with(np.hstack([ART[:, :70], ART[:, 69::-1]]), 4)
    result = cvpattern.discover(scenes)
    assert not any(i.mirrored for i in pattern_at(result, list(enumerate(corners))).instances)
    assert len(result.patterns) == 1


@pytest.mark.parametrize(("gap", "plain"), [(4, True), (12, True), (14, False)])
def test_adjacent_mirrored_panels_are_two_instances(gap, plain):
    scene = np.full((240, 400), 250, np.uint8) if plain else clutter(2, 400, 240)
    left = paste(scene, ART, (129.5, 119.5))
    right = paste(scene, ART[:, ::-1].copy(), (229.5 + gap, 119.5))
    assert pattern_at(cvpattern.discover(scene), [(0, left), (0, right)]).instances[1].mirrored
