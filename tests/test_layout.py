"""The shape of the package."""

import ast
import shutil
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import cvpattern

PACKAGE = Path(cvpattern.__file__).parent


def modules(package):
    return {path.relative_to(package).with_suffix("").parts: path for path in package.rglob("*.py")}


def imports(package):
    """For each module, those of the package that it imports, at its top or in a function."""
    known = modules(package)
    graph = {name: set() for name in known}
    for name, path in known.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if not isinstance(node, ast.ImportFrom) or not node.level:
                continue
            if node.is_lazy and name == ("results", "model"):
                continue  # its convenience methods call what renders it
            base = (*name[: -node.level], *filter(None, (node.module or "").split(".")))
            for alias in node.names:
                places = (*base, alias.name), (*base, alias.name, "__init__"), base
                found = next((each for each in places if each in known), (*base, "__init__"))
                graph[name].add(found)
    return graph


def check_cycles(package):
    graph, parts = imports(package), {}
    for name, others in graph.items():
        parts.setdefault(name[0], set()).update(other[0] for other in others if other[0] != name[0])
    TopologicalSorter(parts).prepare()
    TopologicalSorter(graph).prepare()


def test_no_parts_or_modules_import_each_other():
    check_cycles(PACKAGE)


def test_a_cycle_through_a_function_is_noticed(tmp_path):
    copy = Path(shutil.copytree(PACKAGE, tmp_path / "cvpattern"))
    (copy / "reading" / "late.py").write_text("def late():\n    from ..collection import cache\n")
    with pytest.raises(CycleError):
        check_cycles(copy)


def test_few_modules_lie_loose():
    assert len(list(PACKAGE.glob("*.py"))) <= 10


def test_the_cache_of_work_notices_a_change_in_any_part(tmp_path):
    copy = Path(shutil.copytree(PACKAGE, tmp_path / "cvpattern"))
    code = (
        "from pathlib import Path\n"
        "from cvpattern.collection.cache import _build\n"
        "for path in Path('cvpattern').rglob('*.py'):\n"
        "    path.write_bytes(path.read_bytes() + b'#')\n"
        "    print(_build.__wrapped__())\n"
    )
    builds = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split()
    assert len(set(builds)) == len(modules(copy))
