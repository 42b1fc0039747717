from dataclasses import replace
from pathlib import Path

import pytest

import cvpattern
from cvpattern import report
from planted_results import planted


@pytest.fixture
def result(tmp_path):
    return planted(tmp_path / "photos")


def contents(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_same_bytes_whatever_the_threads_and_the_earlier_report(result, tmp_path):
    assert result.report(tmp_path / "new/one", threads=1) == tmp_path / "new/one/index.html"
    replace(result, patterns=result.patterns[1:], links=()).report(tmp_path / "two")
    result.report(tmp_path / "two", threads=3)
    assert contents(tmp_path / "new/one") == contents(tmp_path / "two")
    assert (tmp_path / "two/.cvpattern-report").is_file()


def test_a_saved_result_can_be_reported_beside_its_file(result, tmp_path):
    (tmp_path / "out").mkdir()
    result.save(tmp_path / "out/result.json")
    cvpattern.load(tmp_path / "out/result.json").report(tmp_path / "out")
    assert len(list(tmp_path.glob("out/report-files/crop-*"))) >= 5
    assert (tmp_path / "out/result.json").exists()


def test_the_page_does_not_tell_where_the_images_were(result, tmp_path):
    Path(result.images[0].path).unlink()
    with pytest.warns(UserWarning, match="cannot show 1 image"):
        page = result.report(tmp_path / "out").read_text()
    assert "photo0.png" in page
    assert tmp_path.name not in page


def test_files_added_to_a_report_or_edited_there_are_kept(result, tmp_path):
    out = tmp_path / "out"
    result.report(out)
    edited = next(out.glob("report-files/crop-*"))
    theirs = [out / "notes.docx", out / "report-files/crop-0123456789abcdef.jpg", edited]
    for path in theirs:
        path.write_text("mine")
    assert edited.name not in result.report(out).read_text()
    replace(result, patterns=(), links=()).report(out)
    assert [path.read_text() for path in theirs] == ["mine"] * 3


def test_an_edited_page_is_not_replaced(result, tmp_path):
    page = result.report(tmp_path / "out")
    page.write_text(page.read_text().replace("<h1>", "<h1>Mine: "))
    with pytest.raises(FileExistsError, match="not as cvpattern wrote it"):
        result.report(tmp_path / "out")
    assert "Mine" in page.read_text()


@pytest.mark.parametrize(
    "target", ["photos", ".", "site", "photos/other.png", "photos/other.png/a"]
)
def test_other_folders_are_refused(result, tmp_path, target):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("mine")
    before = contents(tmp_path)
    for call in (report.check_target, result.report):
        with pytest.raises(OSError, match="cannot write a report"):
            call(tmp_path / target)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("target", ["earlier", "new/folder"])
def test_an_interrupted_report_changes_nothing(result, tmp_path, target):
    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    replace(result, patterns=(), links=()).report(tmp_path / "earlier")
    before = contents(tmp_path)
    report.check_target(tmp_path / target)
    with pytest.raises(KeyboardInterrupt):
        report.write(result, tmp_path / target, progress=interrupt)
    assert contents(tmp_path) == before
