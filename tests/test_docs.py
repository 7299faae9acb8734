"""Every Python example in the manual runs. The blocks of one page share their names."""

import re
import shutil
from copy import deepcopy
from pathlib import Path

import pytest

from wopt.base import registry

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TEXTS = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PAGES = [path for path, text in TEXTS.items() if BLOCK.search(text)]


def test_examples_are_found():
    assert {"trios.md", "extending.md", "inspect.md"} <= {page.name for page in PAGES}
    assert all(len(BLOCK.findall(text)) == text.count("```python") for text in TEXTS.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    for folder in ("jung-images", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(registry, "_KINDS", deepcopy(registry._KINDS))
    names, text = {"__name__": "__main__"}, TEXTS[page]
    for block in BLOCK.finditer(text):
        above = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's line
        exec(compile(above + block[1], str(page), "exec"), names)
