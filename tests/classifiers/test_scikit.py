import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import wopt
from wopt import SKClassifier, WOperator, WoptError

ESTIMATORS = {
    "tree": lambda: DecisionTreeClassifier(min_samples_leaf=2, class_weight={200: 3}),
    "forest": lambda: RandomForestClassifier(5, random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(5, random_state=0),
    "logistic": lambda: LogisticRegression(solver="newton-cholesky"),
    "ridge": RidgeClassifier,
    "pipeline": lambda: make_pipeline(StandardScaler(), LinearSVC()),
    "neighbours": lambda: KNeighborsClassifier(algorithm="brute"),
}


def example(seed, kind, classes):
    random = np.random.default_rng(seed)
    shades = random.random((24, 30), np.float32)
    level = (shades + np.roll(shades, 1, 1)) / 2 + random.normal(0, 0.1, shades.shape)
    ideal = np.array([10, 200, 90], np.uint8)[np.digitize(level, [0.6, 0.75][: classes - 1])]
    return (shades > 0.6 if kind == "binary" else shades), ideal


@pytest.mark.parametrize(("kind", "classes"), [("binary", 2), ("float", 3)])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_results_are_the_estimators_own_also_after_saving(name, kind, classes, tmp_path):
    estimator, test = ESTIMATORS[name](), example(1, kind, classes)
    X, _ = wopt.RAWFeatureExtractor(3).extract_dataset([test])
    operator = WOperator(3, SKClassifier(estimator)).train([example(0, kind, classes)])
    operator.save(tmp_path / "model")
    for each in (operator, wopt.load(tmp_path / "model")):
        assert np.array_equal(each.apply(test[0]).ravel(), estimator.predict(X))
        if hasattr(estimator, "predict_proba"):
            assert np.allclose(
                each.probabilities(test[0]).reshape(len(X), -1), estimator.predict_proba(X), atol=1e-5
            )


def test_saving_says_when_a_model_is_tied_to_scikit_learn(tmp_path, caplog):
    for name, is_tied in (("forest", False), ("pipeline", True)):
        WOperator(3, SKClassifier(ESTIMATORS[name]())).train([example(0, "float", 2)]).save(
            tmp_path / "model"
        )
        assert ("opens only with scikit-learn" in caplog.text) == is_tied


@pytest.mark.parametrize("most_rows", [-5, 0, "many"])
def test_a_wrong_cap_on_rows_is_refused(most_rows):
    with pytest.raises(WoptError, match="most_rows"):
        SKClassifier(LinearSVC(), most_rows=most_rows)


def test_estimators_by_name():
    assert SKClassifier("LinearSVC", parameters={"C": 3}).estimator.C == 3
    with pytest.raises(WoptError, match="Unknown scikit-learn classifier"):
        SKClassifier("os.system")
