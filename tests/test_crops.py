import pickle
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cvpattern import ImageInfo, Instance, Pattern, Result, UnreadableImageError
from cvpattern.results.crops import cut, fitted, thumbnail
from cvpattern.results.rectifying import rectification_of
from planted_results import HEIGHT, WIDTH, design, planted, saved, with_images


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


def result_of(image, polygons, transforms):
    instances = tuple(
        Instance(image=0, polygon=np.array(polygon, float), points=np.empty((0, 2)), transform=each)
        for polygon, each in zip(polygons, transforms, strict=True)
    )
    return Result(images=(image,), patterns=(Pattern(score=1, instances=instances),), links=())


def difference(a, b):
    return np.abs(a.astype(float) - b).mean()


def test_plain_crop_is_the_planted_design(result):
    upright = result.patterns[0].instances[1]
    assert upright.bbox == (30, 50, 90, 120)
    np.testing.assert_array_equal(upright.crop(), design())
    assert upright.mask().sum() == 90 * 120


def test_rectified_crops_are_upright_and_line_up_though_the_first_is_tilted(result):
    crops = [instance.crop(rectified=True) for instance in result.patterns[0].instances]
    assert len({crop.shape for crop in crops}) == 1
    height, width = crops[0].shape[:2]
    assert width / height == pytest.approx(90 / 120, abs=0.03)
    assert height >= 170  # the largest instance loses no detail
    for crop in crops:
        assert difference(crop, cv2.resize(design(), (width, height))) < 4


def test_reduced_crops_agree_with_reducing_the_full_crop(result):
    for instance in result.patterns[0].instances:
        small = thumbnail(instance, 48)
        full = instance.crop(rectified=True)
        assert (
            difference(small, cv2.resize(full, small.shape[1::-1], interpolation=cv2.INTER_AREA))
            < 7
        )


def test_fine_detail_is_averaged_not_aliased(tmp_path):
    stripes = np.tile(np.uint8([0, 255]), (300, 150))[..., None].repeat(3, axis=2)
    outline = [[0, 0], [299, 0], [299, 299], [0, 299]]
    result = result_of(saved(tmp_path / "a.png", stripes), [outline], [np.eye(3)])
    assert cut(result.patterns[0].instances[0], stripes, (37, 37)).std() < 15


def test_far_end_of_a_chain_gets_its_own_frame(tmp_path):
    pixels = np.hstack([design(), design()[::-1]])
    left = np.array([[0, 0], [90, 0], [90, 120], [0, 120]]) - 0.5
    polygons = [left, left + np.array([90, 0])]
    result = result_of(saved(tmp_path / "a.png", pixels), polygons, [np.eye(3)] * 2)
    crops = [instance.crop(rectified=True) for instance in result.patterns[0].instances]
    np.testing.assert_array_equal(np.hstack(crops), pixels)


def test_mask_agrees_with_a_point_in_polygon_test(result):
    instance = result.patterns[0].instances[0]
    contour = instance.polygon.astype(np.float32)
    depth = np.array(
        [[cv2.pointPolygonTest(contour, (x, y), True) for x in range(WIDTH)] for y in range(HEIGHT)]
    )
    mask = instance.mask()
    assert mask.dtype == bool
    assert mask[depth > 0.5].all()
    assert not mask[depth < -1].any()


coordinate = st.sampled_from([0, 1, 20, 39.5, -0.5, -300, 1e6]) | st.floats(-20, 60)
polygon = st.lists(st.tuples(coordinate, coordinate), min_size=1, max_size=6)
matrix = st.lists(st.sampled_from([0, 1, -1, 0.03, 25]), min_size=9, max_size=9)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.tuples(polygon, polygon), matrix)
def test_degenerate_outlines_and_transforms_still_give_pictures(polygons, entries):
    image = ImageInfo(path="a", width=40, height=30, features=0)
    result = result_of(image, polygons, [np.eye(3), np.reshape(entries, (3, 3)).astype(float)])
    for instance in result.patterns[0].instances:
        x, y, width, height = instance.bbox
        assert 0 <= x < x + width <= 40
        assert 0 <= y < y + height <= 30
        size = fitted(rectification_of(instance).frame[2:], 32)
        assert cut(instance, np.zeros((30, 40, 3), np.uint8), size).shape == (*size[::-1], 3)


def test_no_transform_is_a_clear_error(result):
    with pytest.raises(ValueError, match="no usable transform"):
        result.patterns[1].instances[0].crop(rectified=True)


def test_lost_pixels_are_named(result):
    first, second, *_ = result.patterns[0].instances
    Path(result.images[0].path).unlink()
    Image.new("RGB", (50, 40)).save(result.images[1].path)
    with pytest.raises(UnreadableImageError, match="photo0"):
        first.crop()
    with pytest.raises(UnreadableImageError, match="changed"):
        second.crop()
    bare = with_images(result, source=[None] * 5).patterns[0].instances[2]
    with pytest.raises(UnreadableImageError, match="made without one"):
        bare.crop()
    assert bare.mask().any()


def test_results_pickle_and_share_patterns_safely(result):
    other = with_images(result, width=[100] * 5)
    copy = pickle.loads(pickle.dumps(result))
    assert other.patterns[0].instances[1].bbox == (30, 50, 70, 120)
    for each in (result, copy):
        np.testing.assert_array_equal(each.patterns[0].instances[1].crop(), design())


def test_instances_must_belong_to_a_result(result):
    with pytest.raises(ValueError, match="not part of a Result"):
        replace(result.patterns[0].instances[0]).mask()
    with pytest.raises(ValueError, match="has 1 image"):
        replace(result, images=result.images[:1])
