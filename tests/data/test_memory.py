import tracemalloc

import numpy as np
from pages import scan, strokes, tree, white

from wopt import use_jobs

INK = np.tile(strokes(0), (8, 6))


def test_many_pages_stay_within_the_budget():
    page, ideal = scan(INK), white(INK)
    examples = [(page[:, ::-1], ideal[:, ::-1])] * 100  # each is copied when read: 25 MB of inputs
    tree(examples[:1], memory=16)  # imports are no part of the budget
    tracemalloc.start()
    try:
        with use_jobs(1):
            operator = tree(examples, memory=16)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (16 + 4) * 2**20  # and the work on one tile
    assert (operator.apply(page) == ideal).all()
