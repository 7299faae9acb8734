import numpy as np
import pytest

from wopt.base import registry
from wopt.base.errors import WoptError
from wopt.classifiers.boost import Boost
from wopt.data.sets.imageset import Imageset
from wopt.data.windows import square
from wopt.operators.model_file import load, save
from wopt.operators.woperator import WOperator


def pair(kind, seed):
    grey = np.random.default_rng(seed).integers(256, size=(70, 90), dtype=np.uint8)
    image = np.uint8(255) * (grey > 160) if kind in ("binary", "classes") else grey
    left, above = np.roll(image, 1, axis=1), np.roll(image, 2, axis=0)
    ideal = {
        "binary": left & above,
        "classes": left // 255 + above // 127,
        "grey": np.uint8(255) * (left > 99),
    }
    return image, ideal.get(kind, left // 2 + above // 2)


@pytest.mark.parametrize("kind", ["binary", "classes", "grey", "regression"])
def test_an_operator_learns_and_survives_saving(tmp_path, kind):
    operator = WOperator(square(9), Boost(stages=4, trees=8, rate=0.6))
    operator.train(Imageset([pair(kind, seed) for seed in (0, 1)]))
    image, ideal = pair(kind, 2)
    result = operator.apply(image)
    misses = np.abs(result.astype(float) - ideal)[2:, 1:]
    assert misses.mean() < 12 if kind == "regression" else (misses > 0).mean() < 0.02

    save(operator, tmp_path / "model.wopt")
    loaded = load(tmp_path / "model.wopt")
    assert type(loaded.classifier) is registry.find("classifier", "boost")
    assert loaded.classifier.settings() == operator.classifier.settings()
    np.testing.assert_array_equal(loaded.apply(image), result)

    operator.classifier.ensemble.features[0] = 81
    save(operator, tmp_path / "damaged.wopt")
    with pytest.raises(WoptError, match="invalid boosted features"):
        load(tmp_path / "damaged.wopt")
