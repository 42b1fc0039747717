"""Panels that are too plain to match are named, so that finding nothing does not clear them."""

import json

import numpy as np
import pytest

import cvpattern
from scenes import blot, box, grid, noisy, overlap

ONE_BAND = noisy(215 - 170 * np.outer(np.hanning(44), np.hanning(288)), 0, 1)


@pytest.fixture(scope="module")
def figure():
    page, corners = grid([blot(1), ONE_BAND, blot(2)], 1)
    return cvpattern.discover({"figure": page}), corners[1]


def test_the_plain_panel_alone_is_unseen(figure):
    result, corners = figure
    (unseen,) = result.images[0].unseen
    assert overlap(box(*unseen), corners) > 0.9


def test_the_summary_and_the_report_name_it(figure, tmp_path):
    result, _ = figure
    x, y, width, height = result.images[0].unseen[0]
    result.report(tmp_path / "report")
    for text in (result.summary(), (tmp_path / "report/index.html").read_text("utf-8")):
        assert "1 panel had too little detail" in text
        assert f"{width} × {height} pixels at {x},{y}" in text


def test_it_is_saved_and_checked_when_loaded(figure, tmp_path):
    result, _ = figure
    result.save(file := tmp_path / "result.json")
    assert cvpattern.load(file).images[0].unseen == result.images[0].unseen
    document = json.loads(file.read_text())
    document["images"][0]["unseen"] = [[0, 0, 0, 5]]
    file.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="unseen"):
        cvpattern.load(file)


def test_a_plain_panel_that_was_found_all_the_same_is_not_named():
    page = grid([blot(1), ONE_BAND, blot(2)], 1)[0]
    assert [each.unseen for each in cvpattern.discover([page, page.copy()]).images] == [(), ()]
