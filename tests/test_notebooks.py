"""The example notebooks run, and show each plot once."""

import runpy
import sys
from pathlib import Path

import pytest

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
pytest.importorskip("ipykernel")
pytest.importorskip("matplotlib")

EXAMPLES = Path(__file__).parents[1] / "examples"


def executed(notebook, folder):
    """Each code cell's source, with the types of what it showed."""
    nbclient.execute(notebook, cwd=folder, kernel_name="python3", timeout=120)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not [out for cell in cells for out in cell.outputs if out.get("name") == "stderr"]
    return [(cell.source, [kind for out in cell.outputs for kind in out.get("data", ())]) for cell in cells]


@pytest.fixture(autouse=True)
def default_backend(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.ipynb")))
def test_notebook(name, tmp_path):
    notebook = nbformat.read(EXAMPLES / name, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    # The semicolons only hide the text of an Axes. Without them a plot could show a second time.
    for cell in notebook.cells:
        cell.source = cell.source.removesuffix(";")
    cells = executed(notebook, tmp_path)
    for source, shown in cells:
        assert shown.count("image/png") == source.count(".plot(") + source.count("plots.sequence(")
    assert sum("text/html" in shown for _, shown in cells) >= 3


def test_the_picture_of_the_readme(tmp_path, monkeypatch):
    pytest.importorskip("matplotlib.pyplot").switch_backend("agg")
    monkeypatch.setattr(sys, "argv", ["draw_protocol.py", str(tmp_path / "protocol.png")])
    runpy.run_path(str(EXAMPLES / "draw_protocol.py"), run_name="__main__")
    assert (tmp_path / "protocol.png").read_bytes().startswith(b"\x89PNG")
