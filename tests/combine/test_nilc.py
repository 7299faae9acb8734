from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import wopt
from wopt import CombinationPattern, RAWFeatureExtractor, SKClassifier, WOperator, WoptError


def plain_nilc(Z, y, lamb, max_age):
    """The loop as published, on scikit-learn's solver. Gives the errors, counts and best members."""

    def fit(columns, C):
        model = LogisticRegression(
            C=C, l1_ratio=1, solver="liblinear", tol=1e-7, max_iter=5000, random_state=0
        )
        return model.fit(Z[:, columns], y)

    members, residual, errors, counts, best, age = [], None, [], [], [], 0
    for index in range(Z.shape[1]):
        age += 1
        if residual is None or abs(np.mean(Z[:, index] * residual)) > lamb:
            model = fit([*members, index], 1 / (lamb * len(y)))
            residual = y - model.predict_proba(Z[:, [*members, index]])[:, 1]
            members = [
                member for member, weight in zip([*members, index], model.coef_[0], strict=True) if weight
            ]
            error = 1 - fit(members, 1).score(Z[:, members], y) if members else y.mean()
            if members and error < min(errors, default=1):
                best, age = members, 0
        errors.append(error)
        counts.append(len(members))
        if age == max_age:
            break
    return errors, counts, best


def noisy_votes(seed, pixels=1500, candidates=14):
    random = np.random.default_rng(seed)
    y = random.random(pixels) < 0.3
    flips = random.random((pixels, candidates)) < random.uniform(0.02, 0.3, candidates)
    return 255.0 * (y[:, None] ^ flips), y.astype(int)


def arrays(imageset):
    return [[wopt.read_image(name) for name in example] for example in imageset]


@pytest.mark.parametrize(("seed", "lamb"), [(0, 1), (1, 4.2), (2, 10)])
def test_the_loop_follows_the_published_steps(seed, lamb):
    Z, y = noisy_votes(seed)
    errors, counts, best = plain_nilc(Z, y, lamb, 4)
    indices, _, progress = wopt.nilc_precomputed(Z, y, lamb, 4)
    assert progress.num_operators == counts
    assert progress.val_error == pytest.approx(errors, abs=1e-9)
    assert progress.best_iteration[-1] == np.argmin(errors)
    assert indices and set(indices) <= set(best)


def test_lambda_keeps_its_meaning_however_z_and_y_are_coded():
    Z, y = noisy_votes(3)
    expected = wopt.nilc_precomputed(Z, y, 4.2, 10)
    for z, labels in [
        (Z / 255, y),
        (Z.astype(np.uint8), 255.0 * y),
        (Z > 0, y > 0),
        (255 - Z, 255 - 255 * y),
    ]:
        indices, vote, progress = wopt.nilc_precomputed(z, labels, 4.2, 10)
        assert (indices, progress) == (expected[0], expected[2])
        assert np.array_equal(vote.weights, expected[1].weights)


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("probabilities", [False, True])
def test_on_the_fly_equals_precomputed(jung, inverted, probabilities):
    sets = {
        name: [[255 - a if inverted else a for a in e] for e in arrays(each)] for name, each in jung.items()
    }
    trees = list(
        wopt.RandomOperators(30, (wopt.Tree(max_depth=12), RAWFeatureExtractor))(sets["level1"], "9x7", 10)
    )
    flown, progress = wopt.nilc(
        sets["level1"], sets["level2"], lambda *_: trees, "9x7", 2, 10, 5, probabilities=probabilities
    )
    Z, y = CombinationPattern(*trees, probabilities=probabilities).extract_dataset(sets["level2"], True)
    indices, vote, same_progress = wopt.nilc_precomputed(Z, y, 2, 5)
    assembled = WOperator(
        "9x7", vote, CombinationPattern(*(trees[i] for i in indices), probabilities=probabilities)
    )
    assert progress == same_progress
    assert flown.extractor.operators == assembled.extractor.operators
    page = sets["test"][0][0]
    assert np.array_equal(flown.apply(page), assembled.apply(page))


def test_a_vote_fitted_for_the_other_class_is_turned_round(jung, candidates):
    Z, y = CombinationPattern(*candidates).extract_dataset(jung["level2"])
    y = y.copy()
    y.positive_is_higher = False
    indices, vote, progress = wopt.nilc_precomputed(Z, y, 0.5, 5)
    operator = WOperator("9x7", vote, CombinationPattern(*(candidates[i] for i in indices)))
    assert operator.eval(jung["level2"]) == pytest.approx(min(progress.val_error), rel=0.3)


def test_nilc_beats_one_tree(jung):
    operator, progress = wopt.nilc(jung["level1"], jung["level2"])
    tree = WOperator("9x7").train(jung["level1"] + jung["level2"])
    assert operator.eval(jung["test"]) < 0.6 * tree.eval(jung["test"])
    assert len(progress.val_error) == len(progress["num_operators"]) == len(progress.best_iteration)


def test_threads_and_precomputing_change_nothing(jung, tmp_path):
    for name, jobs, precomputed in [("a", 1, False), ("b", 4, False), ("c", 2, True)]:
        with wopt.use_jobs(jobs):
            wopt.nilc(jung["level1"], jung["level2"], max_iter=15, precomputed=precomputed)[0].save(
                tmp_path / name
            )
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_an_endless_generator_of_mixed_kinds(jung):
    def make_operators(imageset, domain):
        state = np.random.RandomState(12)
        while True:
            for classifier in (SKClassifier(DecisionTreeClassifier(random_state=0)), wopt.Tree()):
                yield WOperator(
                    wopt.random_win(domain, 30, rndstate=state), classifier, RAWFeatureExtractor
                ).train(imageset[:2])
            yield WOperator("11x11").train(imageset)  # reaches past the domain

    operator, progress = wopt.nilc(
        jung["level1"], jung["level2"], make_operators, wopt.rectangle(9, 7), 1, 6, 10
    )
    assert operator.eval(jung["level2"]) == pytest.approx(min(progress.val_error), rel=0.2)
    trained = list(islice(make_operators(jung["level1"], "9x7"), 6))
    assert (
        wopt.nilc_precomputed(*CombinationPattern(*trained).extract_dataset(jung["level2"]), 1, 10)[2]
        == progress
    )


def test_a_sweep_trains_each_candidate_once_and_picks_by_cross_validation(jung, candidates):
    made = []

    def make_operators(imageset, domain):
        for candidate in candidates:
            made.append(candidate)
            yield candidate

    lambdas = [0.3, 3, 1000]
    operator, progress = wopt.nilc(jung["level1"], jung["level2"], make_operators, lamb=lambdas)
    assert len(made) == len(set(made))
    alone = [wopt.nilc(jung["level1"], jung["level2"], make_operators, lamb=lamb)[1] for lamb in lambdas[:2]]
    assert [run["cv_error"] for run in progress.sweep] == [*(run.cv_error for run in alone), None]
    assert progress.cv_error == min(run.cv_error for run in alone)
    assert len(operator.extractor) == next(
        run["operators"] for run in progress.sweep if run["lambda"] == progress.lamb
    )


def test_one_set_is_split_and_lambda_is_found(jung):
    operator, progress = wopt.nilc(jung["level1"][:1], lamb="auto", max_iter=12)
    assert len(progress.sweep) > 3
    assert operator.eval(jung["test"]) < WOperator("9x7").train(jung["level1"][:1]).eval(jung["test"])


@pytest.mark.parametrize("probabilities", [False, True])
def test_several_classes(jung, probabilities):
    def three_classes(imageset):
        pages = arrays(imageset)
        return [
            (page, np.where(s, 200, np.where(np.roll(page, 2, 0) & page, 90, 30)).astype(np.uint8), page)
            for page, s, _ in pages
        ]

    first, second, test = map(three_classes, jung.values())
    trees = list(wopt.RandomOperators(40)(first, "9x7", 12))
    operator, progress = wopt.nilc(first, second, lambda *_: trees, lamb=0.5, probabilities=probabilities)
    assert operator.eval(test) < 0.7 * min(tree.eval(test) for tree in trees)
    Z, y = CombinationPattern(*trees, probabilities=probabilities).extract_dataset(second)
    indices, vote, same = wopt.nilc_precomputed(Z, y, 0.5, 10)
    assert same == progress
    chosen = CombinationPattern(*(trees[i] for i in indices), probabilities=probabilities)
    assert WOperator("9x7", vote, chosen).eval(test) == operator.eval(test)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lamb": 1000}, "selected no operator"),
        ({"lamb": -1}, "lambda"),
        ({"max_iter": 0}, "max_iter"),
        ({"make_operators": lambda *_: []}, "no candidate"),
        ({"make_operators": lambda *_: [WOperator(3)]}, "not trained"),
        ({"domain": "3x3"}, "1 to 9 points"),
    ],
)
def test_mistakes_get_a_message(jung, settings, message):
    with pytest.raises(WoptError, match=message):
        wopt.nilc(jung["level1"], jung["level2"], **settings)
