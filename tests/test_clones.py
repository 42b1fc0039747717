"""Regions that were copied within one picture, where keypoints see nothing."""

import cv2
import numpy as np
import pytest
from PIL import Image

import cvpattern
from archives import same, sizes
from scenes import as_jpeg, blot, box, cloned, clutter, grid, lattice, noisy, paste, pattern_at, sky


@pytest.mark.parametrize(
    "edit", [{}, {"degrees": 37}, {"degrees": 180}, {"scale": 1.08}, {"scale": 0.93, "flip": True}]
)
def test_a_clone_in_the_sky_is_found_after_jpeg(edit):
    image, places = cloned(sky(1), (30, 60), (230.3, 100.6), **edit)
    result = cvpattern.discover([as_jpeg(image, 88)])
    assert result.patterns == (pattern_at(result, places, 0.6),)
    assert sum(each.mirrored for each in result.patterns[0].instances) == ("flip" in edit)


def test_a_mirrored_clone_needs_mirror_and_any_needs_within_image():
    image, _ = cloned(sky(1), (30, 60), (230, 100), flip=True)
    assert cvpattern.discover([image], mirror=False).patterns == ()
    assert cvpattern.discover([image, sky(2)]).patterns == ()
    assert sizes(cvpattern.discover([image, sky(2)], within_image=True)) == [2]


def test_small_clones_in_a_large_photograph_are_one_pattern():
    image = noisy(cv2.resize(clutter(3), (1400, 1000)), 0, 3)
    art, places = image[300:350, 200:250].copy(), [(0, box(200, 300, 50, 50))]
    for centre in ((700.5, 124.5), (790.5, 140.5), (1100.5, 800.5)):
        places.append((0, paste(image, art, centre)))
    result = cvpattern.discover([image], threads=1)
    pattern_at(result, places, 0.55)
    assert same(result, cvpattern.discover([image], threads=3))


def test_a_patch_of_background_over_a_band_is_found_in_its_panel():
    strip = noisy(np.vstack([np.full((50, 288), 215), blot(1)]), 5, 3)
    strip, ((_, here), (_, there)) = cloned(strip, (20, 4), (197.5, 69.5), side=40)
    page, corners = grid([strip, noisy(np.vstack([blot(2), blot(3, height=50)]), 6)], 1)
    origin = corners[0][0] + 0.5
    pattern_at(cvpattern.discover([page]), [(0, here + origin), (0, there + origin)], 0.5)


@pytest.mark.parametrize("quality", [30, 60, 95])
def test_untouched_sky_has_no_clones_though_its_blocks_are_alike(quality):
    assert cvpattern.discover([as_jpeg(sky(4, (640, 480), 1), quality)]).patterns == ()


def test_flat_and_saturated_areas_are_no_clones():
    image = sky(5)
    image[20:90, 20:90] = image[20:90, 200:270] = 255
    image[140:200, 40:140] = image[150:210, 190:290] = 40
    assert cvpattern.discover([image]).patterns == ()


def test_like_bands_and_lattices_are_no_clones():
    kinds = "dots", "squares", "bricks"
    images = [blot(6, 12), *(noisy(lattice(n, kind), n) for n, kind in enumerate(kinds))]
    assert cvpattern.discover(images, within_image=True).patterns == ()


@pytest.mark.parametrize("kind", ["dots", "squares", "bricks"])
def test_a_clone_on_a_lattice_is_found_whole_and_nothing_beside_it(kind):
    image, places = cloned(noisy(lattice(1, kind), 1, 6), (40, 60), (279.5, 179.5), side=80)
    pattern_at(result := cvpattern.discover([image]), places, 0.6)
    assert len(result.patterns) == 1


def test_a_mask_hides_a_clone():
    image, _ = cloned(sky(1, (900, 600)), (100, 80), (600, 130))
    mask = np.ones(image.shape, bool)
    mask[90:170, 560:640] = False
    assert cvpattern.discover([image], masks=mask).patterns == ()


def test_a_collection_finds_the_same_and_works_on_without_the_file(tmp_path):
    image, places = cloned(sky(1, (900, 600)), (100, 80), (600, 130), side=110)
    Image.fromarray(image).save(file := tmp_path / "sky.png")
    collection = cvpattern.Collection(tmp_path / "a.cvp")
    collection.add(file)
    pattern_at(result := collection.discover(), places)
    assert same(result, cvpattern.discover(file))
    file.unlink()
    with pytest.warns(UserWarning, match="missing"):
        pattern_at(collection.discover(rebuild=True), places)
