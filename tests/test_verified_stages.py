"""Single stages of the default method, each beside the obvious way to do it."""

import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

import cvpattern
from cvpattern import neighbours
from cvpattern.features.extraction import QUICK, sift
from cvpattern.features.pictures import PixelCache, picture_of, picture_of_working
from cvpattern.layout.cuttings import Placing, Role
from cvpattern.options.verified import VerifiedOptions
from cvpattern.reading.masks import single_image
from cvpattern.reading.working import WorkingImage
from cvpattern.results.polygons import corners
from cvpattern.runtime import Runner
from cvpattern.verified.assembly import Area, Found, assembled
from cvpattern.verified.grouping import Grouping
from cvpattern.verified.linking import pairs_of
from cvpattern.verified.proposing import Search, proposal_for
from cvpattern.verified.second_look import missing_instances
from cvpattern.verified.stages import Stages
from scenes import clutter, scenes_with


@pytest.fixture(scope="module")
def staged():
    """Four scenes with one thing, three with another, their proposals and their links."""
    first, corners = scenes_with(clutter(1, 120, 120), 4, 1)
    second, _ = scenes_with(clutter(2, 120, 120), 3, 2)
    sources = [single_image("image", each) for each in first + second]
    pictures = [picture_of(each, None, "default", PixelCache()) for each in sources]
    stages = Stages(pictures, Search.of(VerifiedOptions()), Runner(2))
    proposed = list(stages.proposers()[0].propose(range(7), range(7)))
    return stages, [each.mean(axis=0) for each in corners], links_of(stages, proposed)


def links_of(stages, proposed):
    return [link for links in stages.verify(pairs_of(proposed)) for link in links]


def grouping(stages):
    return Grouping(stages.pictures, range(7), stages.runner)


def described(patterns):
    return [
        (p.score, sorted((e.picture, e.region.tolist()) for e in p.instances)) for p in patterns
    ]


def test_links_added_one_by_one_group_as_all_at_once(staged):
    stages, _, links = staged
    growing = grouping(stages)
    *_, last = (growing.add([link]) for link in links)
    assert described(last) == described(grouping(stages).add(links))
    assert sorted(len(each.instances) for each in last) == [3, 4]


def test_faint_hints_at_several_instances_add_up_to_a_missing_one(staged):
    stages, middles, links = staged
    known = grouping(stages).add([link for link in links if 3 not in link[:2]])
    # Each has three votes, and a map that leads nowhere.
    hints = [(n, proposal_for(3, 0, np.eye(3), middles[n] + np.eye(3, 2))) for n in range(3)]
    assert not links_of(stages, hints)
    assert not missing_instances(stages.pictures, known, hints[:1])
    sought = missing_instances(stages.pictures, known, hints)
    found = links_of(stages, stages.look_for(sought))
    assert sorted(link[:2] for link in found) == [(0, 3), (1, 3), (2, 3)]


def test_coarse_descriptors_are_near_those_that_opencv_gives():
    image = WorkingImage(clutter(1), (320, 240), None)
    (own, coarse), (its, fine) = (sift(image, replace(QUICK, coarse=on)) for on in (True, False))
    assert np.array_equal(own, its)
    nearest = neighbours.nearest(coarse, fine, 1).feature[:, 0]
    assert np.mean(nearest == np.arange(len(own))) > 0.97


def test_a_keypoint_lies_where_that_of_the_upturned_image_does():
    upright, upturned = (
        sift(WorkingImage(np.ascontiguousarray(pixels), (320, 240), None), QUICK)[0][:, :2]
        for pixels in (clutter(1), clutter(1)[::-1, ::-1])
    )
    steps = upright[:, None] - ((319, 239) - upturned)
    assert np.abs(steps[np.linalg.norm(steps, axis=2) < 1.5].mean(axis=0)).max() < 0.1


@pytest.mark.parametrize(("panels", "patterns"), [((0, 1), 1), ((0, 0), 2)])
def test_a_scrap_of_a_reused_panel_is_a_finding_only_if_it_repeats_within_it(panels, patterns):
    panel = picture_of_working(WorkingImage(clutter(1, 160, 160), (400, 200), None), b"", None)
    pictures = [replace(panel, placing=Placing(Role.PANEL, (x, 0, 160, 160))) for x in (0, 200)]

    def found(numbers, region, side, shifts):
        instances = [
            cvpattern.Instance(
                image=0,
                polygon=corners((x, 0, side, side)),
                points=np.zeros((1, 2)),
                transform=np.array([[1.0, 0, x], [0, 1, 0], [0, 0, 1]]),
            )
            for x in shifts
        ]
        return Found("object", 20, instances, [Area(pictures[n], region) for n in numbers], [])

    whole = found((0, 1), np.arange(400), 160, (0, 200))
    scrap = found(panels, np.arange(3), 24, (0, 200 * panels[1] + 100))
    assert len(assembled([whole, scrap]).patterns) == patterns


def test_a_halftone_screen_does_not_take_all_the_features():
    art = cv2.resize(clutter(1, 160, 120), (640, 480))
    y, x = np.mgrid[:480, :640] * 2 * np.pi / 6
    dots = np.cos(0.88 * x + 0.48 * y) + np.cos(0.88 * y - 0.48 * x)
    printed = (art / 2 + 64 + 32 * dots).clip(0, 255).astype(np.uint8)
    assert [len(each.instances) for each in cvpattern.discover([printed, art]).patterns] == [2]


def test_the_result_is_the_same_without_vector_instructions(tmp_path):
    for number, scene in enumerate(scenes_with(clutter(1, 120, 120), 3)[0]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), scene)

    def result(level):
        command = [sys.executable, "-m", "cvpattern", "discover", tmp_path, "--json", "-"]
        environment = {**os.environ, "CVPATTERN_SIMD": level}
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    assert b'"polygon"' in (plain := result("plain"))
    assert plain == result("")
