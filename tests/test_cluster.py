"""A real scheduler and two worker processes on the loopback interface."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import distributed
import pytest

import cvpattern
from archives import same, sizes, write_figures, write_scenes
from cvpattern.collection import store
from cvpattern.features.pictures import _cache_of_process
from cvpattern.results.saving import to_json
from cvpattern.runtime import cluster as cluster_module
from cvpattern.verified.postings import Postings
from scenes import cloned, sky


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address=None,
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as made:
        yield made


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as made:
        made.wait_for_workers(2)
        yield made


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    write_scenes(folder, 16)
    return folder


@pytest.fixture(scope="module")
def local(scans):
    result = cvpattern.discover(scans)
    assert sizes(result) == [16]
    return result


def test_clones_give_the_same_result(client):
    images = [cloned(sky(n, (900, 600)), (100, 80), (600, 130))[0] for n in range(2)]
    result = cvpattern.discover(images, within_image=True, client=client)
    assert sizes(result) == [2, 2]
    assert same(result, cvpattern.discover(images, within_image=True))


def test_pages_and_figures_give_the_same_result(client, tmp_path):
    write_figures(folder := tmp_path / "figures")
    result = cvpattern.discover(folder, client=client)
    assert sizes(result) == [3]
    assert same(result, cvpattern.discover(folder))
    collection = cvpattern.Collection(tmp_path / "a.cvp")
    collection.add(folder, client=client)
    assert same(collection.discover(client=client), result)


@pytest.fixture
def traffic(monkeypatch):
    """All that the client sends and fetches from now on."""
    moved, runner = bytearray(), cluster_module.ClusterRunner
    submit, result = runner._submit, runner._result

    def sending(self, *inputs, **options):
        moved.extend(b"".join(each for each in inputs if isinstance(each, bytes)))
        return submit(self, *inputs, **options)

    def fetching(self, future):
        moved.extend(pickle.dumps(answer := result(self, future)))
        return answer

    monkeypatch.setattr(runner, "_submit", sending)
    monkeypatch.setattr(runner, "_result", fetching)
    return moved


def share_of_descriptors_and_pixels(collection, data):
    pictures = collection._corpus.snapshot().pictures.values()
    rows = [row for each in pictures for row in (each.descriptors[9], each.pixels()[99])]
    return sum(row.tobytes() in data for row in rows) / len(rows)


def test_each_worker_holds_a_share_of_the_descriptors(client, tmp_path):
    def held(dask_worker):
        lists = [each for each in dask_worker.data.values() if isinstance(each, list) and each]
        firsts = [each[0][0] for each in lists if type(each[0]) is tuple]
        return [len(each.rows) for each in firsts if isinstance(each, Postings)]

    shares = []

    def look(stage, done, total):
        if stage == "Searching" and done == total:
            shares.extend(client.run(held).values())

    write_scenes(tmp_path, 36)
    result = cvpattern.discover(tmp_path, client=client, progress=look)
    assert same(result, cvpattern.discover(tmp_path))
    features = sum(image.features for image in result.images)
    assert [len(share) for share in shares] == [1, 1]
    assert all(0.3 * features < size < 0.7 * features for [size] in shares)


def test_descriptors_and_pixels_pass_the_client_by(client, scans, local, tmp_path, traffic):
    collection = cvpattern.Collection(tmp_path / "a.cvp")
    collection.add(scans)
    assert same(cvpattern.discover(scans, client=client), local)
    assert same(collection.discover(client=client), local)
    assert traffic
    assert share_of_descriptors_and_pixels(collection, traffic) == 0


def test_against_gives_the_same_result(client, scans, tmp_path, monkeypatch):
    new = list(write_scenes(tmp_path, 1, seed=1))
    (collection := cvpattern.Collection(tmp_path / "a.cvp")).add(scans)
    for many in (0, 1000):
        monkeypatch.setattr("cvpattern.verified.sides._MANY", many)
        expected = cvpattern.discover(new, against=scans)
        assert sizes(expected) == [17]
        for other in (scans, collection):
            assert same(cvpattern.discover(new, against=other, client=client), expected)


def test_workers_need_neither_the_collection_nor_its_files_to_discover(
    client, tmp_path, monkeypatch, traffic
):
    write_scenes(tmp_path / "scans", 5)
    fresh = cvpattern.discover(tmp_path / "scans")
    collection = cvpattern.Collection(tmp_path / "a.cvp")
    collection.add(tmp_path / "scans", client=client)
    shutil.rmtree(tmp_path / "scans")
    elsewhere = store._store_of_worker, (tmp_path / "unmounted.cvp", 0)
    monkeypatch.setattr(store.Store, "__reduce__", lambda self: elsewhere)
    traffic.clear()
    with pytest.warns(UserWarning, match="is missing"):
        assert same(collection.discover(client=client), fresh)
    assert share_of_descriptors_and_pixels(collection, traffic) == 1
    assert not (tmp_path / "unmounted.cvp").exists()


def test_the_command_line(cluster, scans, local):
    command = [sys.executable, "-m", "cvpattern", "discover", scans, "--json", "-", "--quiet"]
    done = subprocess.run(
        [*command, "--scheduler", cluster.scheduler_address], capture_output=True, check=True
    )
    assert (done.stdout.decode(), done.stderr) == (to_json(local), b"")


def test_a_file_that_only_the_workers_cannot_read_is_an_error(client, scans, tmp_path):
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs a path that differs between processes")
    write_scenes(tmp_path, 1)
    with contextlib.chdir(tmp_path), pytest.raises(OSError, match="at the same paths"):
        cvpattern.discover("/proc/self/cwd/0-00.png", client=client)


def test_a_file_that_is_deleted_in_mid_run_is_skipped(client, scans, tmp_path):
    folder = Path(shutil.copytree(scans, tmp_path / "scans"))

    def delete(stage, done, total):
        if (stage, done) == ("Reading", total):
            min(folder.iterdir()).unlink()
            client.run(lambda: _cache_of_process()._images.clear())

    with pytest.warns(cvpattern.SkippedImageWarning, match="no longer exists"):
        assert sizes(cvpattern.discover(folder, client=client, progress=delete)) == [15]


def test_other_versions_are_refused(client, scans, monkeypatch):
    monkeypatch.setattr(cluster_module, "_VERSIONS", "another")
    with pytest.raises(OSError, match="this process has another"):
        cvpattern.discover(scans, client=client)
    with pytest.raises(TypeError, match=r"distributed\.Client"):
        cvpattern.discover(scans, client="scheduler")


@pytest.mark.parametrize("moment", [("Reading", 5), ("Searching", 0), ("Verifying", 1)], ids=str)
def test_a_killed_worker_changes_nothing(client, scans, local, moment):
    victims = [min(client.run(os.getpid).values())]

    def kill(stage, done, total):
        if (stage, done) == moment and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    assert same(cvpattern.discover(scans, client=client, progress=kill), local)
    assert not victims
