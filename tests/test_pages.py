"""Printed pages: their pictures are found, and their type is set aside."""

import cv2
import numpy as np
import pytest

import cvpattern
from cvpattern.layout.analysis import analyse
from scenes import (
    aged,
    box,
    clutter,
    lattice,
    lettered,
    noisy,
    ornament,
    overlap,
    page_with,
    paste,
    pattern_at,
    printed,
    stamp,
    text_page,
    worn,
)


def kinds(result):
    return [pattern.kind for pattern in result.patterns]


def woodcut_pages(count=6, side=160):
    """Three impressions of each block, and where they lie."""
    made = [
        page_with(worn(ornament(1 + n // 3, side), n), n, (200 + 40 * n, 250 + 70 * n))
        for n in range(count)
    ]
    return [page for page, _ in made], list(enumerate(corners for _, corners in made))


@pytest.mark.parametrize("ground", ["white", "aged", "black"])
def test_worn_woodcuts_are_outlined_whole_on_any_ground(ground):
    pages, places = woodcut_pages()
    if ground == "aged":
        pages = [aged(page, n, pages[n - 1]) for n, page in enumerate(pages)]
    result = cvpattern.discover([255 - page for page in pages] if ground == "black" else pages)
    pattern_at(result, places[:3], 0.85)
    pattern_at(result, places[3:], 0.85)
    assert kinds(result) == ["object", "object"]


def test_a_small_initial_needs_no_fine_detail():
    made = [page_with(ornament(4, 90), n, (170, 300 + 400 * n), (1240, 1754), 24) for n in range(3)]
    result = cvpattern.discover([page for page, _ in made])
    pattern_at(result, list(enumerate(corners for _, corners in made)), 0.8)


@pytest.mark.parametrize("seed", [1, 2, 3, 6])
def test_two_ornaments_of_loose_pieces_on_one_page_are_compared_by_default(seed):
    page, first = page_with(ornament(seed, 120), 0, (150, 200))
    page[500:660, 330:490] = 240
    second = paste(page, ornament(seed, 120), (410, 580))
    pattern_at(cvpattern.discover([page, text_page(1)]), [(0, first), (0, second)], 0.85)


def test_a_title_above_a_woodcut_is_text_and_comes_last():
    pages, places = [], []
    for n in range(4):
        page = text_page(n)
        page[150 + 60 * n : 520 + 60 * n] = 240
        page = lettered(page, "The Humble Wife of Beith", (110, 190 + 60 * n), 34, 0)
        places.append((n, paste(page, worn(ornament(1, 200), n), (310, 370 + 60 * n))))
        pages.append(page)
    result = cvpattern.discover(pages)
    assert pattern_at(result, places, 0.85) is result.patterns[0]
    assert kinds(result) == ["object", "text"]


@pytest.mark.parametrize("colour", [(0, 0, 0), (0.4, 0.5, 0.9), (0.7, 0.7, 0.7)])
def test_a_stamp_across_text_is_found(colour):
    pages, places = [], []
    for n in range(4):
        planes = [text_page(n) for _ in colour]
        for plane, light in zip(planes, colour, strict=True):
            printed(plane, stamp(1), (150 + 70 * n, 200 + 110 * n), 25 * n, 1 - light)
        pages.append(np.dstack(planes))
        places.append((n, box(75 + 70 * n, 125 + 110 * n, 150, 150)))
    assert pattern_at(cvpattern.discover(pages), places, 0.6).kind == "object"


def test_page_edges_and_show_through_give_nothing():
    (front, *_, other), _ = woodcut_pages(4)
    back, blank = text_page(9), np.full_like(front, 240)
    pages = [aged(back, 0, front), aged(front, 1, back), aged(blank, 2, other), aged(other, 3)]
    assert cvpattern.discover(pages).patterns == ()


def test_two_scans_of_a_page_are_one_finding():
    (page, *_, other), _ = woodcut_pages(4)
    again = np.full_like(page, 240)
    paste(again, page, (312, 440), 1.5, 0.97)
    result = cvpattern.discover([aged(page, 1), aged(again, 2), aged(other, 3)])
    (pattern,) = result.patterns
    assert pattern.kind == "object"
    assert all(overlap(each.polygon, box(0, 0, 620, 877)) > 0.7 for each in pattern.instances)


def test_a_letterhead_is_one_overlay():
    pages = []
    for n in range(6):
        page = text_page(n)
        page[:200] = 240
        page[40:160, 50:170] = clutter(1, 120, 120)
        page = lettered(page, "Harbour Trust of Kinsale", (195, 70), 30, 0)
        pages.append(np.roll(page, (n, -n), (0, 1)))
    (pattern,) = cvpattern.discover(pages).patterns
    assert (pattern.kind, len(pattern.instances)) == ("overlay", 6)
    assert all(each.polygon[:, 1].max() < 220 for each in pattern.instances)


def test_a_page_on_its_side_has_the_same_layout():
    (page,), ((_, corners),) = woodcut_pages(1)
    for pixels, expected in ((page, corners), (page.T.copy(), corners[:, ::-1])):
        layout = analyse(pixels)
        (found,) = layout.prints
        assert overlap(box(*found.box[:2], found.box.width, found.box.height), expected) > 0.9
        assert layout.type[pixels < 100].mean() > 0.5 * 255


def test_photographs_have_no_layout():
    on_white = np.full((300, 400), 255, np.uint8)
    paste(on_white, clutter(1, 150, 150), (200, 150), 20)
    sky = np.vstack([np.full((150, 320), 250, np.uint8), clutter(2)])
    sheet = noisy(np.tile(np.pad(clutter(3, 70, 70) // 2, 8, constant_values=230), (9, 9)), 1, 4)
    photos = [on_white, sky, sheet, lattice(1, "bricks"), cv2.blur(clutter(4), (9, 9))]
    assert [analyse(photo) for photo in photos] == [None] * len(photos)
