"""A real scheduler and two worker processes on the loopback interface."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import distributed
import pytest

import cvpattern
from archives import same, sizes, write_figures, write_scenes
from cvpattern.features.pictures import _cache_of_process
from cvpattern.neighbours import Shard
from cvpattern.results.saving import to_json
from cvpattern.runtime import cluster as cluster_module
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


def test_each_worker_holds_a_share_of_the_descriptors(client, scans, local):
    def held(dask_worker):
        parts = dask_worker.data.values()
        return [p.__sizeof__() // 2 for p in parts if isinstance(getattr(p, "value", 0), Shard)]

    shares = []

    def look(stage, done, total):
        if stage == "Searching" and done == total:
            shares.extend(client.run(held).values())

    assert same(cvpattern.discover(scans, client=client, progress=look), local)
    descriptors = 128 * sum(image.features for image in local.images)
    assert [len(share) for share in shares] == [1, 1]
    assert all(0.4 * descriptors < size < 0.7 * descriptors for [size] in shares)


def test_workers_need_neither_the_collection_nor_its_files_to_discover(client, scans, tmp_path):
    write_scenes(tmp_path / "scans", 5)
    fresh = cvpattern.discover(tmp_path / "scans")
    collection = cvpattern.Collection(tmp_path / "a.cvp")
    collection.add(tmp_path / "scans", client=client)
    shutil.rmtree(tmp_path / "scans")
    with pytest.warns(UserWarning, match="is missing"):
        assert same(collection.discover(client=client), fresh)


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
