import numpy as np
import pages
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB

import wopt
from wopt import CombinationPattern, SKClassifier, WOperator, WoptError


def test_the_features_are_the_members_results(jung, candidates):
    pattern = CombinationPattern(*candidates[:3])
    X, y = pattern.extract_dataset(jung["test"][:1], True)
    page, ideal, _ = map(wopt.read_image, jung["test"][0])
    assert len(pattern) == 3
    assert np.array_equal(X.T, [member.apply(page)[page > 0] for member in candidates[:3]])
    assert np.array_equal(y, ideal[page > 0])


@pytest.mark.parametrize(
    "classifier",
    [wopt.Tree, wopt.WeightedVote, SKClassifier(LogisticRegression()), SKClassifier(BernoulliNB())],
)
def test_any_second_classifier_beats_the_members_and_survives_saving(jung, candidates, classifier, tmp_path):
    operator = WOperator("9x7", classifier, CombinationPattern(*candidates[:5])).train(jung["level2"])
    error = operator.eval(jung["test"])
    assert error < min(member.eval(jung["test"]) for member in candidates[:5])
    operator.save(tmp_path / "model")
    loaded, page = wopt.load(tmp_path / "model"), wopt.read_image(jung["test"][0].input)
    assert loaded.eval(jung["test"]) == error
    assert not loaded.apply(page)[page == 0].any()  # it has seen only ink


def test_three_levels(jung, candidates):
    second = [
        WOperator(9, wopt.Tree, CombinationPattern(*candidates[i : i + 3])).train(jung["level2"])
        for i in (0, 3)
    ]
    third = WOperator(9, wopt.WeightedVote, CombinationPattern(*second, candidates[6])).train(jung["level2"])
    assert third.eval(jung["test"]) < candidates[6].eval(jung["test"])
    assert len(third.measure(jung["level1"]).seen_in_training) == len(jung["level1"])


def test_operators_of_different_inputs_are_refused(candidates):
    grey = np.random.default_rng(0).integers(256, size=(20, 20), dtype=np.uint8)
    with pytest.raises(WoptError, match="cannot be combined"):
        CombinationPattern(candidates[0], WOperator(3).train([(grey, grey > 99)]))


@pytest.mark.parametrize("probabilities", [False, True])
def test_a_vote_that_skips_light_members_gives_what_all_give(probabilities):
    random, page = np.random.default_rng(0), pages.strokes(9)
    noise = [(pages.strokes(seed), random.random(pages.SHAPE) < 0.5) for seed in range(6)]
    extractors = [wopt.RAWFeatureExtractor] * 5 + [wopt.MomentsExtractor]
    members = [
        wopt.WOperator(3, wopt.Tree, e).train([x], positive=255)
        for e, x in zip(extractors, noise, strict=True)
    ]
    for chosen in (members, members[:5]):
        for _ in range(10):
            vote = wopt.WeightedVote.of(random.normal(size=(1, len(chosen) + 1)))
            operator = wopt.WOperator(3, vote, wopt.CombinationPattern(*chosen, probabilities=probabilities))
            likeliest = operator.classes[operator.probabilities(page).argmax(axis=2)]
            assert np.array_equal(operator.apply(page), likeliest)
