import os
import stat
import threading

import pytest

from cvpattern._util.files import atomic_write, check_writable


def write(path, data=b"new", inputs=()):
    with atomic_write(path, inputs) as file:
        file.write(data)


def test_the_check_leaves_nothing_behind(tmp_path):
    check_writable(tmp_path / "out.json")
    assert list(tmp_path.iterdir()) == []


def test_unwritable_places_are_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(IsADirectoryError, match="is a folder"):
        check_writable(tmp_path)
    with pytest.raises(FileNotFoundError, match="no folder"):
        check_writable(tmp_path / "missing" / "out.json")
    with pytest.raises(NotADirectoryError, match="cannot write"):
        check_writable(tmp_path / "file" / "out.json")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # a mode would not stop root
    with pytest.raises(PermissionError, match="read-only"):
        check_writable(tmp_path / "file")


@pytest.mark.parametrize("name", ["a.jpg", "soft", "hard"])
def test_an_input_is_never_replaced(tmp_path, name):
    image = tmp_path / "a.jpg"
    image.write_bytes(b"image")
    (tmp_path / "soft").symlink_to(image)
    (tmp_path / "hard").hardlink_to(image)
    with pytest.raises(ValueError, match="one of the inputs"):
        write(tmp_path / name, inputs=[None, "array 0", image])
    assert image.read_bytes() == b"image"


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    def interrupted():
        with atomic_write(tmp_path / "out") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    write(tmp_path / "out", b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_modes_and_links_are_those_of_a_plain_write(tmp_path):
    (tmp_path / "plain").touch()
    write(tmp_path / "out", b"old")
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "out").chmod(0o600)
    (tmp_path / "link").symlink_to("out")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "out").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=write, args=[tmp_path / "pipe"])
    writer.start()
    assert (tmp_path / "pipe").read_bytes() == b"new"
    writer.join()
    assert (tmp_path / "pipe").is_fifo()
