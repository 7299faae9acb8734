"""Every Python example in the manual runs, and the tutorial's commands. A page's blocks share their names."""

import re
import shutil
from copy import deepcopy
from pathlib import Path

import pytest
from pages import run

from wopt.base import registry
from wopt.experiments.search.grid import read_variants

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TEXTS = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PAGES = [path for path, text in TEXTS.items() if BLOCK.search(text)]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def test_examples_are_found():
    assert {"trios.md", "extending.md", "inspect.md"} <= {page.name for page in PAGES}
    assert all(len(BLOCK.findall(text)) == text.count("```python") for text in TEXTS.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    if page.name == "networks.md":
        pytest.importorskip("torch")
    for folder in ("jung-images", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(registry, "_KINDS", deepcopy(registry._KINDS))
    names, text = {"__name__": "__main__"}, TEXTS[page]
    if page.name == "tutorial.md":
        for line in re.findall(r"wopt (.*)", "".join(blocks("sh", text))):
            run(line)
    for block in BLOCK.finditer(text):
        above = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's line
        exec(compile(above + block[1], str(page), "exec"), names)


@pytest.mark.parametrize("page", TEXTS, ids=lambda page: page.name)
def test_configs_are_valid_and_links_lead_somewhere(page, tmp_path):
    for block in blocks("yaml", TEXTS[page]):
        (tmp_path / "c.yaml").write_text(block, "utf-8")
        assert read_variants(tmp_path / "c.yaml")
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        target = (page.parent / (name or page.name)).resolve()
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", TEXTS[target], re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
