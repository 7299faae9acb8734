from importlib import import_module

import numpy as np
import pytest

from wopt_ext import LEVELS


@pytest.fixture(params=LEVELS)
def kernels(request):
    """Each build of the kernels that this processor runs."""
    return import_module(f"wopt_ext.{request.param}")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
