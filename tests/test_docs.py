"""Every Python and shell snippet of the manual runs: a page's blocks in order, in one namespace."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cvpattern

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# CI itself installs the package and runs the test suite.
RUN_BY_CI = re.compile(
    r"(^|&& )(\S+ -m |\S*/)?(pip install|pytest|ctest|run-tests)\b", re.MULTILINE
)
DRIVER = """
import json, subprocess, sys

namespace = {"__name__": "__main__"}
for language, line, code in json.load(sys.stdin):
    print(f"--- the {language} block at line {line}", flush=True)
    if language == "sh":
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
    else:
        exec(compile("\\n" * line + code, sys.argv[1], "exec"), namespace)
"""


def snippets(text):
    for found in FENCE.finditer(text):
        indent, language, code = found.groups()
        code = re.sub(f"(?m)^{indent}", "", code)
        if language == "python" or (language == "sh" and not RUN_BY_CI.search(code)):
            yield language, text.count("\n", 0, found.start()) + 1, code


def run(page, scratch):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        [sys.executable, "-c", DRIVER, page],
        input=json.dumps(list(snippets(page.read_text(encoding="utf-8")))),
        cwd=scratch,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path):
    for folder in ("examples", "docs/samples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_snippet_escapes_under_another_name(page):
    languages = {found[2] for found in FENCE.finditer(page.read_text(encoding="utf-8"))}
    assert not languages & {"bash", "console", "py", "pycon", "python3", "shell"}


@pytest.mark.parametrize(
    ("ending", "passes"),
    [
        ("```python\nassert open('made').read() == word\n```", True),
        ("- In a list:\n  ```python\n  assert not word\n  ```", False),
        ("```sh\nfalse | cat\ntrue\n```", False),
        ("```sh\npip install .\nfalse\n```\n```text\nfalse\n```", True),
    ],
)
def test_blocks_share_their_state_and_fail_the_page(ending, passes, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nword = 'yes'\n```\n```sh\nprintf yes > made\n```\n{ending}\n")
    assert (run(page, tmp_path).returncode == 0) == passes


def test_every_public_signature_can_be_shown():
    # Showing one evaluates its annotations, which fails on a name that only type checkers import.
    public = [getattr(cvpattern, name) for name in cvpattern.__all__]
    members = [member for each in public for _, member in inspect.getmembers(each)]
    shown = {
        each.__qualname__: str(inspect.signature(each))
        for each in [*public, *members]
        if inspect.isfunction(each) and each.__module__.startswith("cvpattern")
    }
    assert "client" in shown["discover"]
    assert "client" in shown["Collection.add"]
