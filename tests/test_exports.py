import csv
import json
from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
import pytest
from pycocotools.coco import COCO

from planted_results import planted, with_images

EXPORTS = ["to_coco", "to_csv", "links_to_csv", "to_graphml"]


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")  # pycocotools'
def test_pycocotools_reads_the_same_masks(result, tmp_path):
    result.to_coco(tmp_path / "coco.json")
    coco = COCO(tmp_path / "coco.json")
    assert len(coco.imgs) == 5
    assert [category["supercategory"] for category in coco.cats.values()] == ["object", "overlay"]
    annotations = coco.loadAnns(coco.getAnnIds(catIds=[1]))
    for annotation, instance in zip(annotations, result.patterns[0].instances, strict=True):
        assert coco.imgs[annotation["image_id"]]["file_name"] == result.images[instance.image].path
        assert (coco.annToMask(annotation) != instance.mask()).sum() < 0.04 * annotation["area"]
    np.testing.assert_array_equal(
        coco.annToMask(annotations[1]), result.patterns[0].instances[1].mask()
    )
    assert annotations[1]["bbox"] == [30, 50, 90, 120]


def test_networkx_reads_the_reuse_graph(result, tmp_path):
    with_images(result, set="aabba").to_graphml(tmp_path / "reuse.graphml")
    graph = networkx.read_graphml(tmp_path / "reuse.graphml")
    assert sorted(graph.edges) == [("0", "1"), ("1", "2"), ("2", "3")]
    assert graph.edges["0", "1"] == {
        **{"links": 2, "matches": 15, "score": 30.0, "patterns": "0 1"},
        **{"covered_1": 0.5, "covered_2": 0.25},
    }
    assert graph.nodes["4"]["label"] == "other.png"
    assert graph.nodes["4"]["status"] == "unmatched"
    assert graph.nodes["4"]["matchable"] is True


def test_tables_hold_every_instance_and_link(result, tmp_path):
    result.to_csv(tmp_path / "instances.csv")
    result.links_to_csv(tmp_path / "links.csv")
    instances, links = rows(tmp_path / "instances.csv"), rows(tmp_path / "links.csv")
    assert [row["mirrored"] for row in instances] == list("001000")
    assert [instances[1][name] for name in ("x", "y", "width", "height")] == [
        "30",
        "50",
        "90",
        "120",
    ]
    assert json.loads(instances[0]["polygon"]) == result.patterns[0].instances[0].polygon.tolist()
    assert len(links) == 4
    assert (links[0]["path_1"], links[0]["covered_1"]) == (result.images[1].path, "0.25")
    assert (links[0]["path_2"], links[0]["covered_2"]) == (result.images[0].path, "0.5")


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1.jpg", "'=1+1.jpg"),
        (" @a.jpg", "' @a.jpg"),
        ("-1.jpg", "'-1.jpg"),
        ("007", "'007"),
        ("\t=a\n\udcff.jpg", r"\t=a\n\udcff.jpg"),
        ('é,"<&.jpg', 'é,"<&.jpg'),
    ],
)
def test_names_stay_text(result, tmp_path, name, cell):
    result = with_images(result, path=[name] * 5)
    for export in EXPORTS:
        getattr(result, export)(tmp_path / export)
    assert (
        rows(tmp_path / "to_csv")[0]["path"] == rows(tmp_path / "links_to_csv")[0]["path_2"] == cell
    )
    assert networkx.read_graphml(tmp_path / "to_graphml").nodes["0"]["path"] == cell.lstrip("'")
    assert COCO(tmp_path / "to_coco").imgs[1]["file_name"] == name


def test_empty_results_export(result, tmp_path):
    for export in EXPORTS:
        getattr(replace(result, patterns=(), links=()), export)(tmp_path / export)
    assert COCO(tmp_path / "to_coco").anns == {}
    assert rows(tmp_path / "to_csv") == rows(tmp_path / "links_to_csv") == []
    assert len(networkx.read_graphml(tmp_path / "to_graphml")) == 5


@pytest.mark.parametrize("export", EXPORTS)
def test_an_input_is_never_overwritten(result, export):
    path = Path(result.images[4].path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="one of the inputs"):
        getattr(result, export)(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "character", ["\u202f", "\xa0", "\u3000", "\u200c", "\u200f", "\U0001fae9"]
)
def test_exported_paths_open_whatever_spaces_and_joiners_they_hold(tmp_path, character):
    result = planted(tmp_path / f"a{character}b")
    result.to_csv(tmp_path / "instances.csv")
    result.to_graphml(tmp_path / "graph.graphml")
    for name in ("instances.csv", "graph.graphml"):
        assert result.images[0].path in (tmp_path / name).read_text(encoding="utf-8")
    assert f"a{character}b" in result.report(tmp_path / "report").read_text(encoding="utf-8")
