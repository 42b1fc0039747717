"""What belongs together, and what does not."""

import cv2
import numpy as np
import pytest

import cvpattern
from scenes import box, chart, clutter, lettered, noisy, paste, pattern_at, scenes_with


def test_covers_that_share_a_logo_stay_apart_and_the_logo_is_a_pattern():
    logo = clutter(1, 70, 60)
    images, covers, logos = [], [], []
    for title in range(3):
        cover = clutter(10 + title, 170, 200)
        cover[10:70, 20:90] = logo
        scenes, corners = scenes_with(cover, 3, title, (400, 330))
        covers.append([(len(images) + i, shape) for i, shape in enumerate(corners)])
        images += scenes
    for image, corners in (place for places in covers for place in places):
        warp = cv2.getAffineTransform(np.float32(box(0, 0, 170, 200)[:3]), np.float32(corners[:3]))
        logos.append((image, box(20, 10, 70, 60) @ warp[:, :2].T + warp[:, 2]))
    result = cvpattern.discover(images)
    for places in covers:
        pattern_at(result, places)
    assert len(pattern_at(result, logos, 0.6).inside) == 3
    assert len(result.patterns) == 4


def test_a_logo_file_does_not_make_one_pattern_of_the_photos_that_carry_it():
    logo, images, logos = clutter(1, 90, 100), [], []
    for number in range(3):
        photo = clutter(10 + number, 480, 360)
        place = paste(photo, logo, (100.5 + 130 * number, 90.5 + 80 * number))
        logos += [(len(images), place), (len(images) + 1, place)]
        images += [photo, noisy(photo, number)]
    result = cvpattern.discover([*images, logo])
    photos = [
        pattern_at(result, [(first + i, box(0, 0, 480, 360)) for i in (0, 1)], 0.95)
        for first in (0, 2, 4)
    ]
    part = pattern_at(result, [*logos, (6, box(0, 0, 90, 100))])
    assert [result.patterns[host] for host in part.inside] == sorted(photos, key=lambda p: -p.score)
    assert len(result.patterns) == 4


def test_a_template_file_shows_all_its_copies():
    thing, scene = clutter(1, 90, 100), clutter(2, 640, 420)
    places = [(1, paste(scene, thing, (80 + 120 * n, 90 + 60 * n))) for n in range(5)]
    pattern_at(cvpattern.discover([thing, scene]), [(0, box(0, 0, 90, 100)), *places])


def test_icons_cut_from_a_screenshot_are_patterns_inside_it():
    screen = clutter(1, 640, 480)
    icons = [screen[y : y + 90, x : x + 90] for x, y in ((40, 50), (300, 200), (480, 340))]
    result = cvpattern.discover([screen, noisy(screen, 1), *icons])
    found = sorted((sorted(i.image for i in p.instances), p.inside) for p in result.patterns)
    assert found == [([0, 1], ()), ([0, 1, 2], (0,)), ([0, 1, 3], (0,)), ([0, 1, 4], (0,))]


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_static_camera_gives_its_scene_and_what_moves_in_it_with_few_links(seed):
    scene, thing = clutter(1 + 2 * seed, 320, 240), clutter(2 + 2 * seed, 70, 80)
    rng = np.random.default_rng(seed)
    frames = [scene.copy() for _ in range(60)]
    places = [paste(frame, thing, rng.uniform((40, 45), (280, 195))) for frame in frames]
    result = cvpattern.discover([noisy(frame, n) for n, frame in enumerate(frames)])
    pattern_at(result, list(enumerate(places)), 0.5)
    assert [len(pattern.instances) for pattern in result.patterns] == [60, 60]
    assert len(result.links) < 16 * 60


def test_the_frames_of_one_scene_are_not_all_linked_to_each_other():
    scene = clutter(1)
    result = cvpattern.discover([noisy(scene, seed, 4) for seed in range(60)])
    assert [len(pattern.instances) for pattern in result.patterns] == [60]
    assert len(result.links) <= 3 * 60


def test_a_shared_desk_is_a_pattern_of_its_own():
    desk, images, covers = clutter(1, 520, 400), [], []
    for title in range(3):
        cover = clutter(10 + title, 130, 160)
        on_desk = desk[10 * title : 10 * title + 360, 15 * title : 15 * title + 480].copy()
        places = [(len(images), paste(on_desk, cover, (150 + 80 * title, 170), 20 * title))]
        scenes, corners = scenes_with(cover, 2, title)
        covers.append(places + [(len(images) + 1 + i, shape) for i, shape in enumerate(corners)])
        images += [noisy(on_desk, title), *scenes]
    result = cvpattern.discover(images)
    for places in covers:
        pattern_at(result, places)
    pattern_at(result, [(image, box(0, 0, 480, 360)) for image in (0, 3, 6)], 0.6)
    assert len(result.patterns) == 4


def test_touching_things_that_move_separately_are_separate():
    left, right = clutter(1, 110, 130), clutter(2, 110, 130)
    first, second = clutter(3, 400, 300), clutter(4, 400, 300)
    lefts = [(0, paste(first, left, (140, 150))), (1, paste(second, left, (150, 130)))]
    rights = [(0, paste(first, right, (250, 150))), (1, paste(second, right, (260, 165)))]
    result = cvpattern.discover([first, second])
    pattern_at(result, lefts)
    pattern_at(result, rights)


@pytest.mark.parametrize("pixels", [True, False])
def test_a_solid_box_is_one_pattern(pixels):
    faces = {
        1: [(-1, -1, -1), (1, -1, -1), (1, 1, -1), (-1, 1, -1)],
        2: [(1, -1, -1), (1, -1, 1), (1, 1, 1), (1, 1, -1)],
        3: [(-1, -1, 1), (1, -1, 1), (1, -1, -1), (-1, -1, -1)],
    }
    images, places = [], []
    for view, turn in enumerate((0.6, 0.9)):
        scene, corners = clutter(10 + view, 480, 400), []
        rotation = (
            cv2.Rodrigues(np.array([0.5, 0, 0]))[0] @ cv2.Rodrigues(np.array([0, turn, 0]))[0]
        )
        for seed, face in faces.items():
            space = np.array(face) @ rotation.T + (0, 0, 8)
            corners.append(np.float32(700 * space[:, :2] / space[:, 2:] + (220 + 30 * view, 200)))
            warp = cv2.getPerspectiveTransform(np.float32(box(0, 0, 170, 170)), corners[-1])
            art = clutter(seed, 170, 170)
            cv2.warpPerspective(art, warp, (480, 400), scene, borderMode=cv2.BORDER_TRANSPARENT)
        images.append(scene if pixels else cvpattern.extract(scene))
        places.append((view, cv2.convexHull(np.vstack(corners))[:, 0]))
    result = cvpattern.discover(images)
    pattern_at(result, places, 0.65)
    assert len(result.patterns) == 1
    assert result.links[0].model == "fundamental"


def test_one_thing_in_many_images_is_one_pattern_with_few_links():
    scenes, corners = scenes_with(clutter(1, 90, 110), 100, size=(240, 200))
    result = cvpattern.discover(scenes)
    pattern_at(result, list(enumerate(corners)))
    assert len(result.patterns) == 1
    assert len(result.links) < 8 * len(scenes)


def test_exact_duplicates_are_one_pattern_and_hide_nothing():
    scenes, corners = scenes_with(clutter(1, 100, 110), 2)
    result = cvpattern.discover([scenes[0]] * 20 + [scenes[1]] * 20)
    for first in (0, 20):
        pattern_at(result, [(first + i, box(0, 0, 320, 240)) for i in range(20)], 0.98)
    pattern_at(result, [(i, corners[i // 20]) for i in range(40)])
    assert len(result.links) < 8 * 40


def test_near_duplicates_hide_nothing():
    scenes, corners = scenes_with(clutter(1, 100, 110), 2)
    result = cvpattern.discover([noisy(scenes[i // 14], i) for i in range(28)])
    pattern_at(result, [(i, corners[i // 14]) for i in range(28)])
    assert len(result.patterns) == 3


def test_sliding_crops_are_one_chain():
    picture = clutter(1, 1100, 220)
    result = cvpattern.discover([picture[:, left : left + 300] for left in range(0, 801, 200)])
    (pattern,) = result.patterns
    assert sorted(instance.image for instance in pattern.instances) == [0, 1, 2, 3, 4]
    assert len(result.links) == 4
    assert all(0.2 < share < 0.4 for link in result.links for share in link.covered)
    first = pattern.instances[0].image
    for instance in pattern.instances:
        shift = instance.transform @ (150, 110, 1)
        assert shift[0] / shift[2] == pytest.approx(150 + 200 * (first - instance.image), abs=1)


def test_crops_of_one_picture_are_one_pattern():
    picture = clutter(1, 600, 450)
    crops = [picture[20:200, 30:250], picture[250:440, 350:590], picture[100:400, 150:500]]
    (pattern,) = cvpattern.discover([picture, *crops]).patterns
    assert sorted(instance.image for instance in pattern.instances) == [0, 1, 2, 3]


def test_a_half_hidden_thing_belongs_to_its_pattern():
    art = clutter(1, 160, 140)
    scenes, corners = scenes_with(art, 3)
    hidden = clutter(9)
    corners.append(paste(hidden, art[:, :75], (160, 120), 30))
    result = cvpattern.discover([*scenes, hidden])
    visible = {i.image: i.visible for i in pattern_at(result, list(enumerate(corners))).instances}
    assert visible == {0: 1, 1: 1, 2: 1, 3: pytest.approx(75 / 160, abs=0.12)}
    assert len(result.patterns) == 1


def test_a_watermark_is_an_overlay_and_joins_nothing_else():
    pairs = [scenes_with(clutter(seed, 110, 110), 2, seed, (400, 330)) for seed in (1, 2, 3)]
    images = [scene for scenes, _ in pairs for scene in scenes] + [clutter(7, 400, 330)]
    result = cvpattern.discover([lettered(i, "ARCHIVE 2024", (190, 290), 28) for i in images])
    for number, (_, corners) in enumerate(pairs):
        places = [(2 * number + i, shape) for i, shape in enumerate(corners)]
        assert pattern_at(result, places, 0.6).kind == "object"
    assert (
        pattern_at(result, [(i, box(190, 293, 195, 28)) for i in range(7)], 0.5).kind == "overlay"
    )
    assert len(result.patterns) == 4


def test_shared_axes_are_a_template_and_come_last():
    scenes, _ = scenes_with(clutter(1, 70, 70), 2)
    result = cvpattern.discover([chart(1), chart(2), chart(3), chart(4), *scenes])
    first, frame, *pieces = result.patterns
    assert (first.kind, len(first.instances)) == ("object", 2)
    assert (frame.kind, len(frame.instances)) == ("template", 4)
    assert all(piece.kind == "template" for piece in pieces)


def test_a_copied_chart_is_no_template():
    (pattern,) = cvpattern.discover([chart(1), noisy(chart(1), 1)]).patterns
    assert pattern.kind == "object"


def test_a_copied_chart_stands_out_among_others_of_its_template():
    result = cvpattern.discover([chart(1), noisy(chart(1), 1), chart(2), chart(3), chart(4)])
    assert [pattern.kind for pattern in result.patterns] == ["object", "template"]
    assert {instance.image for instance in result.patterns[0].instances} == {0, 1}


def test_a_one_bit_copy_is_no_template():
    (pattern,) = cvpattern.discover([clutter(1), clutter(1) > 110]).patterns
    assert pattern.kind == "object"
