import pytest

import wopt

pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def one_thread():
    """These networks are too small to gain from more."""
    with wopt.use_jobs(1):
        yield
