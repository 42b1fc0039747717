"""The command line around ``discover``, which a stand-in replaces here."""

import csv
import json
import os
import pty
import subprocess
import sys
import warnings
from dataclasses import fields
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import cvpattern
from cvpattern.cli import app
from cvpattern.cli import discover as discover_command
from cvpattern.options import METHODS
from cvpattern.results.saving import to_json
from sample_files import texture

SAVED = Path(__file__).parent / "data" / "result-v1.json"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    """The arguments of each call to ``discover``, made in a folder that holds photos/a.jpg."""
    made = []

    def discover(images, **options):
        made.append({"images": images, **options})
        return cvpattern.load(SAVED)

    monkeypatch.setattr(discover_command, "discover", discover)
    monkeypatch.setattr(discover_command, "keep_freed_memory", lambda: None)
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    Image.fromarray(texture(0, 120, 90)).save("photos/a.jpg")
    return made


def test_version_and_help_need_no_heavy_import():
    for arguments in (["--version"], ["--help"], ["discover", "--help"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "cvpattern", *arguments],
            capture_output=True, text=True, check=True,
        )  # fmt: skip
        assert ("Examples:" if "--help" in arguments else cvpattern.__version__) in done.stdout
        imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert not imported & {"numpy", "cv2", "PIL", "rich", "jinja2"}


def test_flags_reach_discover(calls):
    done = run(
        "discover", "photos", "b.jpg", "--against", "x", "--against", "y", "--masks", "m.png",
        "--detail", "fine", "--threads", 3, "--strict", "--no-mirror", "--within-image",
    )  # fmt: skip
    assert (done.exit_code, done.stderr) == (0, "")
    assert done.stdout.startswith("Found 1 pattern")
    assert calls == [
        {
            "images": ["photos", "b.jpg"], "against": ["x", "y"], "masks": Path("m.png"),
            "method": "verified", "detail": "fine", "threads": 3, "strict": True, "progress": None,
            "client": None, "rebuild": False, "mirror": False, "within_image": True,
        }
    ]  # fmt: skip


@pytest.mark.parametrize("method", METHODS)
def test_every_option_of_a_method_has_a_flag(calls, method):
    defaults = {field.name: field.default for field in fields(METHODS[method])}
    flags = {name: name.replace("_", "-") for name in defaults}
    text = run("discover", "--help").stdout
    assert all(f"--{flag} " in text for flag in flags.values())

    given = {name: value for name, value in defaults.items() if value is not None}
    arguments = [
        f"--{'' if value else 'no-'}{flags[name]}"
        if isinstance(value, bool)
        else f"--{flags[name]}={value}"
        for name, value in given.items()
    ]
    assert run("discover", "photos", "--method", method, *arguments).exit_code == 0
    assert {name: calls[0][name] for name in given} == given


def test_json_on_standard_output_is_all_that_is_there():
    done = run("discover", "photos", "--json", "-")
    assert done.stdout == to_json(cvpattern.load(SAVED))
    assert done.stderr.startswith("Found 1 pattern")


def test_quiet_writes_every_output_and_says_nothing():
    done = run(
        "discover", "photos", "-q", "--report", "new/out", "--json", "new/out/r.data", "--coco",
        "coco.json", "--csv", "a.csv", "--links-csv", "b.csv", "--graphml", "g.graphml",
    )  # fmt: skip
    assert (done.exit_code, done.output) == (0, "")
    assert Path("new/out/index.html").is_file()
    assert len(cvpattern.load("new/out/r.data").patterns) == 1
    assert len(json.loads(Path("coco.json").read_text())["annotations"]) == 2
    tables = [Path(name).read_text("utf-8-sig").splitlines() for name in ("a.csv", "b.csv")]
    assert [len(list(csv.DictReader(lines))) for lines in tables] == [2, 1]
    assert "<graphml" in Path("g.graphml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photos", "--json", "missing/r.json"], "no folder"),
        (["photos", "--json", "photos"], "is a folder"),
        (["photos", "--json", "photos/a.jpg"], "one of the inputs"),
        (["photos/a.jpg", "--csv", "photos/../photos/a.jpg"], "one of the inputs"),
        (["--json", "photos/a.jpg", SAVED], "would replace an image"),
        (["photos", "--json", "x", "--csv", "./x"], "two outputs"),
        (["photos", "--report", "photos"], "already holds a.jpg"),
        (["photos", "--method", "best"], "'verified'"),
        (["photos", "--epsilon", "100"], "an option of 'yuan'"),
        (["photos", "--method", "yuan", "--ratio", "nan"], "ratio"),
        (["photos", "--mirorr"], "--mirror"),
        ([], "Missing argument"),
    ],
)
def test_a_wrong_call_is_refused_before_the_work(calls, arguments, message):
    before = Path("photos/a.jpg").read_bytes()
    done = run("discover", *arguments)
    assert (done.exit_code, done.stdout, calls) == (2, "", [])
    assert message in done.stderr
    assert Path("photos/a.jpg").read_bytes() == before


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (FileNotFoundError(2, "No such file", "[red]\x1b.jpg"), 2, r"[red]\x1b.jpg: No such file"),
        (ValueError("no usable image"), 2, "no usable image"),
        (cvpattern.UnreadableImageError("a.jpg", "empty"), 1, "cannot read a.jpg: empty"),
        (OSError(28, "No space left"), 1, "No space left"),
        (MemoryError(), 1, "out of memory"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_errors_become_exit_statuses(monkeypatch, error, status, message):
    def discover(images, **options):
        raise error

    monkeypatch.setattr(discover_command, "discover", discover)
    done = run("discover", "photos")
    assert (done.exit_code, done.stdout) == (status, "")
    assert message in done.stderr


def test_a_lost_file_is_named_even_when_quiet(monkeypatch):
    def discover(images, **options):
        warnings.warn("skipped [b]\udcff.jpg", cvpattern.SkippedImageWarning, stacklevel=1)
        return cvpattern.load(SAVED)

    monkeypatch.setattr(discover_command, "discover", discover)
    done = run("discover", "photos", "--quiet")
    assert (done.exit_code, done.stderr) == (0, "Warning: skipped [b]\\udcff.jpg\n")


def test_progress_is_drawn_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "cvpattern", "discover", "photos", "--method", "yuan"]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=environment, check=True)
    os.set_blocking(screen, False)
    assert b"1/1" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_the_report_command():
    done = run("report", SAVED, "out", "--csv", "a.csv")
    assert done.exit_code == 0
    assert "out/index.html" in done.stdout
    assert Path("out/index.html").is_file()
    assert Path("a.csv").is_file()

    for file, message in (("photos/a.jpg", "not a cvpattern result"), ("gone.json", "No such")):
        done = run("report", file, "other")
        assert done.exit_code == 2
        assert message in done.stderr
    assert not Path("other").exists()
