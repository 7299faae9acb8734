"""What every extractor owes its operator."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pages import binary_set, black, grey_set, run, save_set, scan, strokes, white
from sklearn.linear_model import RidgeClassifier

import wopt
from wopt.base import registry
from wopt.data.tiles import Tile
from wopt.experiments.components import build
from wopt.features.mixtures import Mixtures

SPECS = {
    **{name: name for name in ("aperture", "lbp", "sobel", "moments", "mutual-information")},
    "hog": {"kind": "hog", "normalize": True, "channel": "grey"},
    "fourier": {"kind": "fourier", "magnitudes": True},
    "relief": {"kind": "relief", "probes": 100},
    "nystrom": {"kind": "nystrom", "extractor": "aperture", "n_components": 10},
    "concatenation": {
        "kind": "concatenation",
        "extractors": ["raw", {"kind": "nystrom", "n_components": 5}, {"kind": "lbp", "window": "1x9"}],
    },
}
INK = strokes(0, (25, 41))
GREY = scan(INK)
IMAGES = {
    "binary": black(INK),
    "16-bit": GREY * np.uint16(200),
    "float colour": np.dstack([GREY, scan(INK, 1), scan(~INK, 2)]) / np.float32(255),
}
WINDOW = wopt.random_win("5x4", 9, include_center=True, rndstate=0)
each_extractor = pytest.mark.parametrize("name", SPECS)


def make(name):
    return build("extractor", SPECS[name], 0)


def trained(name, image=GREY, classifier=wopt.Tree):
    return wopt.WOperator(WINDOW, classifier, make(name)).train([(image, white(INK))])


@each_extractor
@pytest.mark.parametrize("kind", IMAGES)
def test_tiles_threads_and_saving_change_no_bit(name, kind, tmp_path):
    image, files = IMAGES[kind], [tmp_path / "1", tmp_path / "3"]
    for file in files:
        with wopt.use_jobs(int(file.name)):
            operator = trained(name, image, wopt.SKClassifier(RidgeClassifier(solver="lsqr")))
        operator.save(file)
    assert files[0].read_bytes() == files[1].read_bytes()
    whole, loaded = operator.probabilities(image), wopt.load(files[0])
    assert len(np.unique(whole)) > 2
    assert_array_equal(loaded.probabilities(image, tile_size=8), whole)  # its last tile has one pixel
    assert loaded.extractor.feature_names() == operator.extractor.feature_names()


@each_extractor
def test_small_batches_change_no_bit(name, monkeypatch):
    operator = trained(name)
    whole = operator.probabilities(GREY)
    monkeypatch.setattr(type(operator.extractor), "batch_rows", 100)
    assert_array_equal(trained(name).probabilities(GREY), whole)


def test_wide_features_are_extracted_a_few_rows_at_a_time(monkeypatch):
    sizes, batches = [], Tile.batches
    monkeypatch.setattr(Tile, "batches", lambda tile, size=None: sizes.append(size) or batches(tile, size))
    operator = wopt.WOperator(41, wopt.Tree(max_depth=1), wopt.Aperture).train([(GREY, white(INK))])
    assert sizes == [operator.extractor.batch_rows] and sizes[0] * operator.extractor.row_bytes < 2**22
    operator.apply(GREY)
    assert sizes[-1] == sizes[0] and len(sizes) > 1


@each_extractor
def test_as_a_nilc_candidate(name, tmp_path):
    examples = binary_set(3)
    candidates = wopt.RandomOperators(8, (wopt.Tree, make(name)), include_center=True)
    operator = wopt.nilc(examples[:1], examples[1:2], candidates, 3, 0.1, 3, 3)[0]
    operator.save(tmp_path / "model")
    members = wopt.load(tmp_path / "model").extractor.members
    assert {registry.name_of(type(member.extractor)) for member in members} == {name}
    assert wopt.load(tmp_path / "model").eval(examples[2:]) == operator.eval(examples[2:])
    assert operator.eval(examples[2:]) < (examples[2][1] > 0).mean()


def test_a_late_candidate_that_sees_past_the_domain():
    """By then, NILC has merged the pixels that are equal within the domain."""
    examples = binary_set(3)

    def candidates(imageset, domain):
        yield wopt.WOperator(1).train(imageset)
        yield wopt.WOperator("1x3", wopt.Tree, wopt.Concatenation).train(imageset)

    operator, progress = wopt.nilc(examples[:1], examples[1:2], candidates, "3x1", 0.1, 5, 5)
    assert len(progress.val_error) == 2 and progress.val_error[0] > progress.val_error[1] == 0
    assert operator.eval(examples[2:]) == 0


@each_extractor
def test_on_the_command_line(name, tmp_path):
    examples = save_set(tmp_path / "a.set", binary_set(1))
    line = f"train {examples} -o {tmp_path}/m --extractor {name} --window 3 --test {examples} --json"
    assert json.loads(run(line).stdout)["error"] < 0.03


@pytest.mark.parametrize(
    "name", ["ka-binary", "ka-grey", "aperture", "lbp", "sobel", "hog", "moments", "fourier", "relief"]
)
def test_configs(name, tmp_path):
    examples = save_set(tmp_path / "a.set", [(GREY[:12, :24], white(INK)[:12, :24])])
    config = Path(__file__).parents[2] / "configs" / f"{name}.yaml"
    run(f"train {examples} -o {tmp_path}/m -c {config}")
    assert json.loads(run(f"eval {tmp_path}/m {examples} --json").stdout)["error"] < INK[:12, :24].mean()


@pytest.mark.parametrize("name", ["nystrom", "concatenation", "relief", "fourier"])
def test_one_instance_serves_several_operators_and_kinds_of_image(name):
    extractor, examples = make(name), [(GREY, white(INK))]
    first = wopt.WOperator(WINDOW, wopt.Tree, extractor).train(examples)
    result, second = first.probabilities(GREY), wopt.WOperator("1x7", wopt.Tree, extractor)
    second.train([(IMAGES["float colour"], white(INK))]).train(examples)
    assert_array_equal(first.probabilities(GREY), result)
    fresh = wopt.WOperator("1x7", wopt.Tree, make(name)).train(examples)
    assert_array_equal(second.probabilities(GREY), fresh.probabilities(GREY))


def test_operators_outputs_beside_other_features(tmp_path):
    examples = grey_set(3)
    votes = wopt.CombinationPattern(wopt.WOperator(3).train(examples[:1]))
    operator = wopt.WOperator(3, wopt.Tree, wopt.Concatenation(votes, wopt.SobelExtractor)).train(
        examples[1:2]
    )
    operator.save(tmp_path / "model")
    assert len(operator.training_pages) == 2
    assert wopt.load(tmp_path / "model").eval(examples[2:]) < 0.01


def test_batch_size_caps_the_training_rows():
    dataset, extractor = wopt.Dataset(grey_set(1)), wopt.NystromFeatures(window=3, batch_size=512)
    extractor.bind(dataset.task)
    assert extractor.sample(dataset, dataset.task, 1000).share == 0.1


def test_a_linear_classifier_need_not_fill_mixtures():
    random = np.random.default_rng(0)
    mixing, source = random.random((6, 9), np.float32), random.random((9, 70), np.float32)
    table, weights, bias = Mixtures(mixing, source), random.random((2, 6)), random.random(2)
    assert_allclose(table.weighted_sums(weights, bias), weights @ mixing @ source + bias[:, None])
    assert "data" not in vars(table)
    assert_allclose(table.select(slice(2)).matrix(), (mixing @ source)[:2].T, rtol=1e-5)
    assert_allclose(table.take(slice(5)).matrix(), (mixing @ source).T[:5], rtol=1e-5)


@pytest.mark.parametrize("name", ["nystrom", "relief"])
def test_damaged_state_is_refused(name, tmp_path):
    operator = trained(name)
    for key, array in operator.extractor.state().items():
        for damaged in (None, "text", array[1:], array[..., 1:], array.astype(np.int16), array * np.nan):
            setattr(operator.extractor, key, damaged)
            operator.save(tmp_path / "model")
            with pytest.raises(wopt.WoptError, match="cannot be used"):
                wopt.load(tmp_path / "model")
        setattr(operator.extractor, key, array)


def test_a_model_file_cannot_name_an_imageset(tmp_path):
    trained("nystrom").save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as model, zipfile.ZipFile(tmp_path / "other", "w") as other:
        for name in model.namelist():
            other.writestr(name, model.read(name).replace(b'"n_components"', b'"imageset"'))
    with pytest.raises(wopt.WoptError, match="cannot be used"):
        wopt.load(tmp_path / "other")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"kind": "aperture", "k": 0}, "k to be a number above 0"),
        ({"kind": "sobel", "channel": "gray"}, "Did you mean 'grey'"),
        ({"kind": "hog", "normalize": "no"}, "true or false"),
        ({"kind": "bit-planes", "wide": "no"}, "true or false"),
        ({"kind": "moments", "order": 9}, "from 0 to 8"),
        ({"kind": "fourier", "cycles": 64, "window": 101}, "past the limit"),
        ({"kind": "nystrom", "kernel": "gauss"}, "Did you mean 'gaussian'"),
        ({"kind": "nystrom", "extractor": 3}, "extractor"),
        ({"kind": "nystrom", "extractor": {"kind": "lbp", "raduis": 2}}, "Did you mean 'radius'"),
        ({"kind": "nystrom", "kernel": "poly", "gamma": 1e30}, "smaller gamma"),
        ({"kind": "concatenation", "extractors": "raw"}, "a list"),
        ({"kind": "concatenation", "extractors": [None]}, "extractor"),
        ({"kind": "relief", "points": 0}, "points"),
    ],
)
def test_wrong_settings(spec, message):
    with pytest.raises(wopt.WoptError, match=message):
        wopt.WOperator(3, wopt.Tree, build("extractor", spec, 0)).train(grey_set(1))
