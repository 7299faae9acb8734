from pathlib import Path

import pytest

import wopt

IMAGES = Path(__file__).parents[2] / "jung-images"


@pytest.fixture(scope="session")
def jung():
    """A few of the synthetic pages for each role."""
    return {name: wopt.Imageset.read(IMAGES / f"{name}.set")[:3] for name in ("level1", "level2", "test")}


@pytest.fixture(scope="session")
def candidates(jung):
    return list(wopt.RandomOperators(30)(jung["level1"], "9x7", 12))
