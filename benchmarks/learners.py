"""wopt's tree and second-level solver beside scikit-learn's, on the same rows and the same objective."""

import argparse
from pathlib import Path

import numpy as np
from baselines import lasso
from sklearn.tree import DecisionTreeClassifier
from timing import best_time, print_row, timed

import wopt
from wopt.combine.vote_table import VoteTable
from wopt.features.rows import Rows


def compare_trees(level1, level2):
    operator = wopt.WOperator(wopt.random_win("9x7", 40, rndstate=0)).train(level1)
    extractor, ours, theirs = operator.extractor, wopt.Tree(), DecisionTreeClassifier(random_state=0)
    rows, held_out = (
        extractor.rows(extractor.sample(dataset, operator.task)) for dataset in (level1, level2)
    )
    matrix = rows.table.matrix().astype(np.float32)
    # New `Rows` each time, so that sorting and merging them is timed too.
    our_seconds = best_time(lambda: ours.fit(Rows(rows.table, rows.targets, rows.classes)))
    their_seconds = best_time(lambda: theirs.fit(matrix, rows.targets), 2)
    print(f"A full tree on {len(rows):,} rows of 40 points: {their_seconds / our_seconds:.0f}x")
    print_row("", "ms", "nodes", "error")
    errors = [
        np.mean(got != held_out.targets)
        for got in (ours.predict(held_out.table), theirs.predict(held_out.table.matrix()))
    ]
    print_row("wopt", 1000 * our_seconds, len(ours.feature), errors[0])
    print_row("scikit-learn", 1000 * their_seconds, theirs.tree_.node_count, errors[1])


def compare_solvers(level1, level2, lamb=4.2):
    pattern = wopt.CombinationPattern(*wopt.RandomOperators()(level1, "9x7", 10))
    rows = pattern.rows(pattern.sample(level2, pattern.task))
    members, votes = list(rows.table.data[:, None]), rows.table.matrix().astype(float)

    def solve():
        table = VoteTable.of(rows.targets, 2)
        for outputs in members:
            table = table.split(outputs)
        weights = table.problems(members)[0].solve(table.sizes, np.array([lamb * len(rows)]))[0]
        return np.append(weights[:-1] / 255, weights[-1])

    def objective(weights):
        margins = (votes @ weights[:-1] + weights[-1]) * (2.0 * rows.targets - 1)
        return f"{np.logaddexp(0, -margins).mean() + lamb * np.abs(weights).sum():.9f}"

    our_seconds, ours = best_time(solve), solve()
    their_seconds, theirs = timed(lambda: lasso(1 / (lamb * len(rows))).fit(votes, rows.targets))
    print(f"\nThe second level on {len(rows):,} rows of 10 votes: {their_seconds / our_seconds:.0f}x")
    print_row("", "ms", "members", "objective")
    print_row("wopt", 1000 * our_seconds, np.count_nonzero(ours[:-1]), objective(ours))
    their_weights = np.append(theirs.coef_, theirs.intercept_)
    print_row("scikit-learn", 1000 * their_seconds, np.count_nonzero(theirs.coef_), objective(their_weights))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds level1.set and level2.set, with two classes")
    parser.add_argument("--prefix", default="", help="of the sets' names")
    options = parser.parse_args()
    sets = [wopt.Dataset(options.folder / f"{options.prefix}level{level}.set") for level in (1, 2)]
    compare_trees(*sets)
    compare_solvers(*sets)


if __name__ == "__main__":
    main()
