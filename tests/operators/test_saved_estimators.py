"""scikit-learn estimators that wopt cannot convert, in model files."""

import numpy as np
import pytest
from damage import estimators
from pages import binary_set, strokes
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import wopt
from wopt.classifiers import scikit_checks, scikit_saving

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
PAGE = strokes(9, (16, 20))


def trained(estimator):
    return wopt.WOperator("3x3", wopt.SKClassifier(estimator, most_rows=200)).train(binary_set(1))


@pytest.mark.parametrize("name", estimators())
def test_round_trip(name, tmp_path, caplog):
    operator = trained(estimators()[name])
    before = operator.probabilities(PAGE)
    operator.save(tmp_path / "m.wopt")
    assert "opens only with scikit-learn" in caplog.text
    np.testing.assert_array_equal(wopt.load(tmp_path / "m.wopt").probabilities(PAGE), before)
    np.testing.assert_array_equal(operator.probabilities(PAGE), before)


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(wopt.WoptError, match="cannot be saved"):
        trained(make_pipeline(FunctionTransformer(np.sqrt), GaussianNB())).save(tmp_path / "m.wopt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("svm", lambda svm: svm._n_support.__imul__(9)),
        ("svm", lambda svm: setattr(svm, "_dual_coef_", svm._dual_coef_[:, :1])),
        ("svm", lambda svm: setattr(svm, "_impl", "one_class")),
        ("boosting", lambda boosting: boosting.estimators_[0, 0].tree_["nodes"]["right_child"].fill(0)),
        ("boosting", lambda boosting: boosting.estimators_[0, 0].tree_["nodes"]["feature"].fill(9)),
        ("boosting", lambda boosting: setattr(boosting, "estimators_", boosting.estimators_.T)),
        ("histograms", lambda boosting: boosting._predictors[0][0].nodes["left"].fill(10**6)),
    ],
)
def test_indices_are_checked(name, harm):
    import skops.io

    plain = scikit_checks.as_plain_data(trained(estimators()[name]).classifier.estimator)
    harm(plain)
    with pytest.raises(wopt.WoptError, match="invalid"):
        scikit_saving._loads(skops.io.dumps(plain))
