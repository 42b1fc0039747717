"""Reprs, Jupyter's display, and Matplotlib figures."""

import io
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from cvpattern import plot
from planted_results import planted, with_images


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


@pytest.fixture
def ax():
    figure = Figure(dpi=40)
    yield figure.add_subplot()
    figure.savefig(io.BytesIO())


def test_reprs_are_short(result):
    blind = with_images(result, matchable=[True] * 4 + [False])
    assert repr(blind) == "<Result: 2 patterns, 6 instances, 5 images, 1 unmatchable>"
    assert repr(result.patterns[1]) == "<Pattern: 2 instances in 2 images, score 5.0, overlay>"
    assert repr(result.patterns[0].instances[2]) == "<Instance in image 2: 12 points, mirrored>"
    assert repr(result.links[0]) == "<Link in pattern 0: instances 1 and 0, 12 matches, score 30.0>"


def test_status_of_the_first_set(result):
    assert result.status == {}
    two = with_images(result, set="abaaa", matchable=[True] * 4 + [False])
    assert two.status == {0: "matched", 2: "matched", 3: "matched", 4: "unmatchable"}
    assert replace(two, patterns=two.patterns[1:], links=()).status[2] == "unmatched"


def test_jupyter_shows_crops_and_escapes_names(result):
    Path(result.images[3].path).unlink()
    html = with_images(result, path=["<i>.png"] * 5)._repr_html_()
    assert html.count("data:image/jpeg") == 5
    assert html.count("No picture") == 1
    assert "<i>" not in html
    assert "mirrored" in result.patterns[0].instances[2]._repr_html_()
    assert replace(result.patterns[1])._repr_html_().count("<img") == 2
    assert replace(result.patterns[0].instances[0])._repr_html_() is None


def test_outlines_are_in_image_coordinates(result, ax):
    assert plot.outlines(with_images(result, path=["$\\x$.png"] * 5), 1, ax=ax) is ax
    assert ax.images[0].get_extent() == [-0.5, 319.5, 239.5, -0.5]
    np.testing.assert_array_equal(ax.patches[0].xy[:-1], result.patterns[0].instances[1].polygon)
    assert [text.get_text() for text in ax.texts] == ["1", "2"]


def test_a_lost_image_is_blank_with_a_warning(result, ax):
    Path(result.images[0].path).unlink()
    with pytest.warns(UserWarning, match="photo0.png is left blank"):
        plot.outlines(result, ax=ax)
    assert len(ax.patches) == 2


def test_row_of_instances(result, ax):
    plot.instances(result.patterns[0], ax=ax, limit=3)
    assert len(ax.images) == 3
    assert ax.texts[2].get_text() == "photo2.png\nmirrored"


def test_matches_join_the_two_images(result, ax):
    plot.matches(result, 1, ax=ax)
    shift = ax.images[1].get_extent()[0] + 0.5
    lines = np.reshape(ax.collections[0].get_segments(), (-1, 4))
    np.testing.assert_allclose(lines, result.links[1].pairs + np.array([0, 0, shift, 0]))


def test_four_stages(result, ax):
    order = np.arange(9)
    details = SimpleNamespace(
        positions=[np.c_[order, order]], matched=[order < 5], kept=[order < 2]
    )
    panels = plot.stages(replace(result, method="yuan", details=details), ax=ax)
    assert [len(panel.collections[0].get_offsets()) for panel in panels[:3]] == [9, 5, 2]
    assert panels[3].get_title() == "2 regions"


def test_dendrogram_agrees_with_scipy(result, ax):
    linkage = hierarchy.linkage(np.random.default_rng(0).random((30, 2)), "average")
    labels = hierarchy.fcluster(linkage, 0.4, "distance")
    details = SimpleNamespace(linkage=linkage, height=0.4, labels=labels)
    plot.dendrogram(replace(result, method="bouza", details=details), ax=ax)
    drawn = np.array([line for each in ax.collections for line in each.get_segments()])
    oracle = hierarchy.dendrogram(linkage, no_plot=True)
    expected = np.stack([(np.array(oracle["icoord"]) - 5) / 10, oracle["dcoord"]], axis=-1)
    np.testing.assert_allclose(*(lines[lines[:, 1, 1].argsort()] for lines in (drawn, expected)))
    assert len(ax.collections[0].get_segments()) == labels.max() - 1  # grey above the cut


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (plot.stages, "method='yuan'"),
        (lambda result: plot.dendrogram(replace(result, method="bouza")), "fresh from discover"),
        (lambda result: plot.outlines(result, 5), "image must be between 0 and 4"),
        (lambda result: plot.matches(replace(result, links=())), "no links"),
    ],
)
def test_wrong_calls_name_the_cause(result, call, message):
    with pytest.raises(ValueError, match=message):
        call(result)
