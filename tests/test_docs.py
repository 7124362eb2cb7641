"""Every example in the README, the manual and the docstrings runs."""

import doctest
import importlib
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import recrules as rr

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = ["recrules"] + [
    module.name
    for module in pkgutil.walk_packages(rr.__path__, "recrules.")
    if module.name != "recrules.__main__"
]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("COLUMNS", "100")


def run_doctest(test):
    failures = []
    doctest.DocTestRunner(optionflags=FLAGS).run(test, out=failures.append, clear_globs=False)
    assert not failures, "".join(failures)


def run_console(block):
    """Each command must succeed, or be a failed check, and print whatever the page shows."""
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, shown = re.match(r"((?:.*\\\n)*.*)\n((?s:.*))", entry).groups()
        script = f'recrules() {{ "{sys.executable}" -m recrules "$@"; }}\n{command}'
        done = subprocess.run(
            ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode in ((0, 1) if "recrules check" in command else (0,)), (command, done.stdout)
        assert "Traceback" not in done.stdout, (command, done.stdout)
        if shown.strip():
            assert doctest.OutputChecker().check_output(shown, done.stdout, FLAGS), (
                f"{command}\n{done.stdout}"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", text, flags=re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            run_doctest(test)
            names |= test.globs
        elif language == "console" and shutil.which("bash"):
            run_console(block)
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name, tmp_path, monkeypatch):
    for test in doctest.DocTestFinder().find(importlib.import_module(name), extraglobs={"rr": rr}):
        (folder := tmp_path / test.name).mkdir()
        monkeypatch.chdir(folder)
        run_doctest(test)
