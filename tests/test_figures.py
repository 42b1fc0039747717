"""Figures: panels and charts are objects, and what surrounds them is not."""

import cv2
import numpy as np
import pytest

import cvpattern
from scenes import box, clutter, figure, grid, lettered, noisy, pattern_at, scatter, text_page


def objects(result):
    return [pattern for pattern in result.patterns if pattern.kind == "object"]


@pytest.mark.parametrize(
    ("gutter", "ground", "margin"),
    [(12, 255, 30), (12, 0, 30), (1, 255, 30), (0, 255, 30), (3, 255, 0)],
)
def test_panels_are_found_with_any_gutter_and_compared_within_a_figure(gutter, ground, margin):
    (one, here), (other, there) = (
        grid([clutter(seed, 160, 140) for seed in seeds], columns, gutter, ground, margin)
        for seeds, columns in (((1, 2, 3, 4, 5, 1), 3), ((6, 7, 8, 3), 2))
    )
    result = cvpattern.discover([one, other])
    pattern_at(result, [(0, here[0]), (0, here[5])], least := 0.9 if gutter else 0.85)
    pattern_at(result, [(0, here[2]), (1, there[3])], least)
    assert len(result.patterns) == 2


@pytest.mark.parametrize("second", [[7, 8, 2, 9, 10, 11], [7, 2, 8, 9, 10, 11]])
def test_a_reused_panel_is_outlined_without_the_layout_around_it(second):
    result = cvpattern.discover([figure(range(1, 7)), figure(second)])
    places = [(0, box(250, 40, 200, 180)), (1, box(30 + 220 * second.index(2), 40, 200, 180))]
    assert objects(result) == [pattern_at(result, places, 0.95)]
    assert objects(result)[0].inside == ()


def test_figures_that_share_only_their_layout_give_no_object():
    assert objects(cvpattern.discover([figure(range(6 * n, 6 * n + 6)) for n in range(4)])) == []


def test_a_label_on_every_panel_is_an_overlay():
    panels = [lettered(clutter(n, 160, 140) // 3, "200 nm", (70, 110), 22) for n in range(6)]
    result = cvpattern.discover([grid(panels[:3], 3)[0], grid(panels[3:], 2)[0]])
    assert [pattern.kind for pattern in result.patterns] == ["overlay"]


def test_a_dark_blue_panel_is_as_visible_as_a_green_one():
    def tinted(seed, *tint):
        return (clutter(seed, 150, 130)[..., None] * np.array(tint)).astype(np.uint8)

    one, here = grid([tinted(1, 0, 1, 0), tinted(2, 1, 1, 1), tinted(3, 1, 0, 0)], 3)
    other, there = grid([tinted(4, 0, 1, 0), tinted(1, 0, 0, 0.3), tinted(5, 1, 1, 1)], 3)
    assert (
        pattern_at(cvpattern.discover([one, other]), [(0, here[0]), (1, there[1])], 0.9).score > 300
    )


def test_two_copies_of_a_figure_are_one_finding():
    smaller = noisy(cv2.resize(figure(range(6)), (560, 384), interpolation=cv2.INTER_AREA), 1)
    result = cvpattern.discover([figure(range(6)), smaller, figure(range(6, 12))])
    whole = pattern_at(result, [(0, box(0, 0, 700, 480)), (1, box(0, 0, 560, 384))], 0.95)
    assert objects(result) == [whole]


def test_a_reused_flow_plot_is_an_object_though_its_figure_was_changed():
    one, here = grid([scatter(seed, f"{seed}7.{seed}") for seed in (1, 2, 3, 4)], 2)
    other, there = grid([scatter(5), scatter(6), scatter(1, "43.9"), scatter(7)], 2)
    result = cvpattern.discover([one, other])
    assert objects(result) == [pattern_at(result, [(0, here[0]), (1, there[2])], 0.7)]


def test_a_window_hides_nothing_that_it_shows():
    screens = []
    for n in range(7):
        screen = np.full((480, 800), 255, np.uint8)
        screen[:44], screen[44:, :150] = 60, 230
        for row, word in enumerate(["Inbox", "Drafts", "Archive", "Projects", "Calendar", "Help"]):
            screen = lettered(screen, word, (14, 70 + 50 * row), 24, 0)
        screen[290:, 150:] = np.maximum(
            text_page(n, (650, 190)), 255 * (text_page(n, (650, 190)) > 235)
        )
        screen[70:270, 200:480] = clutter(n % 6, 280, 200)
        screens.append(screen)
    result = cvpattern.discover(screens)
    photo = box(200, 70, 280, 200)
    assert objects(result) == [pattern_at(result, [(0, photo), (6, photo)], 0.9)]
    assert len(result.patterns) > 1


def test_heat_maps_give_only_the_copied_one():
    values = np.random.default_rng(1).integers(0, 256, (24, 20, 20), np.uint8)
    maps = [np.kron(each, np.ones((24, 24), np.uint8)) for each in values]
    result = cvpattern.discover([*maps, np.kron(values[0], np.ones((20, 20), np.uint8))])
    pattern_at(result, [(0, box(0, 0, 480, 480)), (24, box(0, 0, 400, 400))], 0.95)
    assert len(result.patterns) == 1
