import math

import numpy as np
import pytest
from pages import grey_set, noisy, scan, strokes, white

import wopt
from wopt.base.errors import WoptError
from wopt.classifiers.boosting import Examples
from wopt.experiments.methods import Training
from wopt.experiments.plan.boosted import BoostedMethod, Boosting
from wopt.experiments.plan.draws import Draw
from wopt.experiments.plan.fingerprint import strokes_of
from wopt.experiments.plan.wear import KINDS, worn_copy
from wopt.features.planes import FilterPlanes


def train(examples, wear):
    planes = {"kind": "planes", "planes": [{"name": "grey", "rings": [0, 2, 4]}]}
    boost = {"kind": "boost", "stages": 3, "sample": 4096}
    method = BoostedMethod(extractor=planes, classifier=boost, wear=wear)
    return method.train(Training(wopt.Dataset(examples), None, math.inf))


def copies(example):
    dataset = wopt.Dataset([example])
    return dataset.map(
        dataset.task,
        lambda page: [worn_copy(page, kind, np.random.default_rng(kind)) for kind in range(len(KINDS))],
        "",
    )[0]


@pytest.mark.parametrize("tint", [1, [1, 0.9, 0.8]])
def test_every_kind_changes_the_page_and_leaves_its_labels_on_the_ink(tint):
    ink = strokes(0, (50, 130)).repeat(4, 0).repeat(4, 1)
    page = np.multiply.outer(scan(ink), tint).astype(np.uint8)
    for worn, box in copies((page, white(ink))):
        pixels, is_ink = worn.page.pixels, worn.ideal.codes == worn.ideal.used[1]
        assert not np.array_equal(pixels, page[box.slices])
        assert pixels[is_ink].mean() < 0.7 * pixels[~is_ink].mean()


def test_pixels_outside_the_mask_are_never_drawn():
    page, ideal = grey_set(1)[0]
    mask = np.zeros_like(ideal)
    mask[:, :24] = 255
    dataset, extractor = wopt.Dataset([(page, ideal, mask)]), FilterPlanes()
    extractor.bind(dataset.task)
    batches = Draw(dataset, dataset.task, 10**6, 10**6).worn_batches(extractor, 2000)
    assert 1500 < sum(len(batch.rows) for batch in batches) < 2500
    assert max(batch.columns.max() for batch in batches) in (23, 24)


def test_wear_teaches_that_a_dark_border_is_not_ink():
    *training, (page, ideal) = grey_set(4)
    page[:16], ideal[:16] = noisy(np.full_like(page[:16], 30), 0), 0
    plain, worn = (train(training, wear).eval([(page, ideal)]) for wear in (0, 1))
    assert worn < plain / 2


def test_wear_is_dropped_if_it_misleads():
    method = BoostedMethod(classifier={"kind": "boost", "stages": 3, "sample": 4096}, wear=1)
    run = Boosting(method, Training(wopt.Dataset(grey_set(2)), None, math.inf))
    for index, batch in enumerate(run.worn):
        source, targets, weights = batch.examples
        run.worn[index] = batch._replace(examples=Examples(source, 1 - targets, 10 * weights))
    run.run()
    assert run.method.wear == 0


def test_wear_needs_shades():
    with pytest.raises(WoptError, match="Set wear to 0"):
        train([(white(strokes(0)), white(strokes(1)))], 0.3)


def test_writing_is_measured_by_its_strokes_however_much_there_is():
    def example(seed):
        ink = strokes(seed, (100, 100)).repeat(3, 0).repeat(3, 1)
        ink[:, 300 // (1 + 3 * seed) :] = False
        return scan(ink, seed), white(ink)

    assert strokes_of(wopt.Dataset([example(seed) for seed in range(4)])).contrast_by == "strokes"
