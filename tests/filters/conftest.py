import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def image(rng):
    """Multiples of 1/64, so that sums with like weights are exact."""
    return (rng.integers(65, size=(17, 70)) / 64).astype(np.float32)
