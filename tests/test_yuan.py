"""Yuan et al.'s method from end to end, on planted features."""

import numpy as np
import pytest

import cvpattern
from cvpattern.options.yuan import YuanOptions
from yuan_oracle import LAYOUTS, make_features, random_images

HOLDS = [(0,), (0, 1), (1,), (0, 1), ()]  # the objects in each image


@pytest.fixture(scope="module")
def images():
    """Object i fills the square from 500 i + 50 to 500 i + 150, among clutter."""
    rng = np.random.default_rng(0)
    objects = [(rng.uniform(0, 100, (80, 2)), rng.integers(0, 256, (80, 128))) for _ in range(2)]
    images = []
    for held in HOLDS:
        positions, descriptors = [rng.uniform(0, 700, (300, 2))], [rng.integers(0, 256, (300, 128))]
        for i in held:
            positions.append(objects[i][0] + 500 * i + 50)
            descriptors.append(objects[i][1] + rng.normal(0, 5, (80, 128)))
        descriptors[0][:5] = objects[0][1][:5]  # lone matches, which pruning removes
        positions[0][:5] = rng.uniform(300, 400, (5, 2))
        images.append(make_features(np.vstack(positions), np.vstack(descriptors)))
    return images


@pytest.mark.parametrize(
    "options", [{}, {"search": "lsh"}, {"score": "tight"}, {"score": "exact"}, {"rounds": 3}]
)
def test_finds_each_planted_object(images, options):
    result = cvpattern.discover(images, method="yuan", **options)
    found = {}
    for pattern in result.patterns:
        which = int(pattern.instances[0].points.mean() > 350)
        found[which] = sorted(instance.image for instance in pattern.instances)
        for instance in pattern.instances:
            assert np.abs(instance.polygon - (500 * which + 100)).max() <= 50
            assert len(instance.points) >= 75
    assert len(result.patterns) == 2
    assert found == {0: [0, 1, 3], 1: [1, 2, 3]}
    assert len(result.links) == 6
    for link in result.links:
        assert link.matches >= 70
        np.testing.assert_array_equal(link.pairs[:, :2], link.pairs[:, 2:])


def test_stages_follow_the_input_order(images):
    stages = cvpattern.discover(images, method="yuan").details
    assert [kept.sum() for kept in stages.kept] == [80 * len(held) for held in HOLDS]
    assert [flags.sum() for flags in stages.matched] == [80 * len(held) + 5 for held in HOLDS]
    np.testing.assert_array_equal(stages.positions[2], images[2].keypoints[:, :2])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_order_and_threads_change_nothing(layout):
    images = random_images(3, [200, 0, 150, 1, 180], layout)

    def summary(order, threads):
        shuffled = [images[i] for i in order]
        result = cvpattern.discover(shuffled, method="yuan", search="lsh", k=8, threads=threads)
        instances = [
            [(order[i.image], i.polygon.tolist()) for i in p.instances] for p in result.patterns
        ]
        assert all(len(polygon) >= 3 for own in instances for _, polygon in own)
        return instances, [(link.instances, link.matches, link.score) for link in result.links]

    assert summary([0, 1, 2, 3, 4], 1) == summary([4, 2, 0, 3, 1], 3)


def test_one_image_has_no_pattern(images):
    assert cvpattern.discover(images[:1], method="yuan").patterns == ()


def test_groups_grow_each_round():
    assert YuanOptions(k=10, rounds=3, growth=2).group_sizes() == [10, 20, 40]
