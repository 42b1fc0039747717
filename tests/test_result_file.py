import json
import math
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from cvpattern import ImageInfo, Result, load
from cvpattern.reading import gather
from cvpattern.results.saving import save, to_json
from sample_files import texture

VERSION_1 = Path(__file__).parent / "data" / "result-v1.json"  # as saved then: never edit it
TEXT = VERSION_1.read_text()


def test_version_1_loads_and_is_written_back_whole():
    result = load(VERSION_1)
    assert [image.path for image in result.images] == [
        "photos/café.jpg", "photos/book.tif", "photos/blank\udcff.png",
    ]  # fmt: skip
    assert (result.images[1].page, result.images[2].matchable) == (2, False)
    instance = result.patterns[0].instances[1]
    assert (instance.image, instance.mirrored, instance.transform[0, 2]) == (1, True, 119)
    assert result.links[0].covered == (0.21, 0.22)
    assert (result.patterns[0].inside, instance.visible) == ((), 1)
    assert to_json(result).replace('"inside":[],', "").replace(',"visible":1.0', "") == TEXT


def test_hosts_and_visible_shares_are_saved(tmp_path):
    result = load(VERSION_1)
    [host] = result.patterns
    part = replace(host, inside=(0,), instances=(replace(host.instances[0], visible=0.25),))
    save(replace(result, patterns=(host, part)), tmp_path / "r.json")
    loaded = load(tmp_path / "r.json").patterns[1]
    assert (loaded.inside, loaded.instances[0].visible) == ((0,), 0.25)


def test_only_the_basic_fields_are_required(tmp_path):
    image = {"path": "a.jpg", "width": 9, "height": 9, "features": 0}
    pattern = {"score": 1, "instances": [{"image": 0, "polygon": [[0, 0], [5, 0], [0, 5]]}]}
    document = {"format": "cvpattern-result", "version": 1, "images": [image], "added": "later"}
    (tmp_path / "r.json").write_text(json.dumps({**document, "patterns": [pattern]}))
    (pattern,) = load(tmp_path / "r.json").patterns
    assert (pattern.kind, pattern.instances[0].transform) == ("object", None)


def test_numpy_numbers_and_infinity_become_plain_json():
    result = load(VERSION_1)
    link = replace(result.links[0], matches=np.int32(5), score=np.float32(0.1))
    options = {"k": np.int64(3), "epsilon": math.inf}
    document = json.loads(to_json(replace(result, links=(link,), options=options)))
    assert document["options"] == {"epsilon": "inf", "k": 3}
    assert (document["links"][0]["matches"], document["links"][0]["score"]) == (5, 0.1)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace(r"\u00e9", "é").encode(),
        json.dumps(json.loads(TEXT), indent="\t", sort_keys=True).encode(),
        json.dumps(json.loads(TEXT, parse_int=float)).encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "unescaped", "re-indented", "1.0 for 1"],
)
def test_a_resaved_file_loads(tmp_path, data):
    (tmp_path / "r.json").write_bytes(data)
    assert to_json(load(tmp_path / "r.json")) == to_json(load(VERSION_1))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "invalid JSON"),
        (TEXT[:400], "damaged"),
        (pickle.dumps({"format": "cvpattern-result"}).decode("latin-1"), "not a cvpattern result"),
        ("[1]", "not a cvpattern result"),
        ('{"images": [], "annotations": []}', "not a cvpattern result"),
        (TEXT.replace('"version":1', '"version":2'), "newer cvpattern.*version 2"),
        (TEXT.replace('"width":120,', ""), r"missing required field `width` - at `\$.images\[0\]`"),
        (TEXT.replace('"image":1', '"image":3'), "image must be between 0 and 2"),
        (TEXT.replace('"instances":[0,1]', '"instances":[0,-1]'), r"links\[0\].instances"),
        (TEXT.replace("10.5", "NaN"), "holds NaN.*polygon"),
        (TEXT.replace('"mirrored":true', '"mirrored":"no"'), "mirrored"),
    ],
    ids=range(11),
)
def test_a_bad_file_gets_a_clear_error(tmp_path, data, message):
    (tmp_path / "r.json").write_bytes(data.encode("latin-1"))
    with pytest.raises(ValueError, match=rf"r\.json .*{message}"):
        load(tmp_path / "r.json")


@settings(max_examples=200)
@given(st.data(), st.sampled_from([None, -1, 1e400, 10**400, "x", "\0", [], [[]], [{}], {}, True]))
def test_any_wrong_value_is_refused_or_harmless(tmp_path_factory, data, value):
    document = node = json.loads(TEXT)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or data.draw(st.integers(0, 4)) == 4:
            break
        node = node[key]
    node[key] = value
    path = tmp_path_factory.getbasetemp() / "changed.json"
    path.write_text(json.dumps(document))
    try:
        outcome = to_json(load(path))
    except ValueError as error:
        outcome = str(error)
    assert outcome.startswith(('{"format"', f"{path} "))


def result_of(inputs):
    images = [
        ImageInfo(path=source.name, width=120, height=90, features=0, source=source)
        for source in gather(inputs)
    ]
    return Result(images=tuple(images), patterns=(), links=())


@pytest.fixture
def project(tmp_path, monkeypatch):
    for folder in ("project/photos", "project/out", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
    Image.fromarray(texture(0, 120, 90)).save(tmp_path / "project/photos/a\udcff.png")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.mark.parametrize("move", [shutil.move, lambda old, new: old], ids=["moved", "in place"])
@pytest.mark.parametrize("file", ["r.json", "out/r.json", "photos/r.json"])
@pytest.mark.parametrize("absolute", [False, True])
def test_images_are_found_from_anywhere(project, monkeypatch, absolute, file, move):
    save(result_of(project / "photos" if absolute else "photos"), file)
    monkeypatch.chdir("../elsewhere")
    place = move(project, project.with_name("renamed"))
    (image,) = load(place / file).images
    assert image.source.path.samefile(place / "photos/a\udcff.png")
    assert image.source.read(lambda size: size).size == (120, 90)


def test_a_result_moved_alone_finds_its_images_in_the_working_directory(project):
    Path("../elsewhere/r.json").write_text(to_json(result_of("photos")))
    assert load("../elsewhere/r.json").images[0].source.path == project / "photos/a\udcff.png"


def test_arrays_have_no_source_after_loading(project):
    save(result_of(texture(0, 120, 90)), "r.json")
    assert load("r.json").images[0].source is None


def test_saving_never_replaces_an_image(project):
    with pytest.raises(ValueError, match="one of the inputs"):
        save(result_of("photos"), "photos/a\udcff.png")
