"""What a set is, and everything that is wrong with it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wopt.base.errors import WoptError
from wopt.base.progress import track
from wopt.base.threads import thread_map
from wopt.data.dataset import Dataset
from wopt.data.examples import LabelledPage, example_pages
from wopt.data.images import read_header, read_pages
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.survey import Survey
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import value_name
from wopt.data.sets.imageset import Example, Imageset


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # training would stop at these
    warnings: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)


def check_set(imageset: Imageset, reading: Reading) -> Findings:
    findings = Findings(facts={"examples": len(imageset)})
    numbers = range(len(imageset))
    by_example = list(
        track(thread_map(lambda n: _file_problems(imageset[n], n), numbers), "Reading", len(numbers))
    )
    findings.problems += dict.fromkeys(problem for problems in by_example for problem in problems)
    readable = [example for example, problems in zip(imageset, by_example, strict=True) if not problems]
    if not readable:
        return findings
    dataset = Dataset(Imageset(readable, name=imageset.name), reading)
    with _collecting(findings.warnings):
        if problem := _problem(lambda: _describe_pages(dataset, findings)):
            findings.problems.append(problem)
        elif problem := _problem(lambda: _describe_labels(dataset, dataset.task, findings)):
            findings.problems += dict.fromkeys([problem, *_input_problems(dataset)])
    findings.warnings = list(dict.fromkeys(findings.warnings))
    return findings


@contextmanager
def _collecting(warnings: list[str]) -> Iterator[None]:
    """Keep what training would warn of, in place of logging it."""

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(record.getMessage())

    logger, keeper = logging.getLogger(__package__), Keeper(logging.WARNING)
    propagated, logger.propagate = logger.propagate, False
    logger.addHandler(keeper)
    try:
        yield
    finally:
        logger.removeHandler(keeper)
        logger.propagate = propagated


def _file_problems(example: Example, number: int) -> list[str]:
    if not (first := _problem(lambda: all(example_pages(example, number)))):
        return []
    sources = [source for source in example if source is not None]
    problems = [p for source in sources if (p := _problem(lambda: all(x.size for x in read_pages(source))))]  # noqa: B023
    if not problems and all(isinstance(source, str) for source in sources):
        shapes = [read_header(source).shape for source in sources]  # type: ignore[arg-type]
        if len(shapes) == 3 and shapes[0] not in shapes[1:]:  # only the mask has been named
            problems = [first, _problem(lambda: all(example_pages(example._replace(mask=None), number)))]
    return problems or [first]


def _input_problems(dataset: Dataset) -> list[str]:
    """For a set whose ideals make no task."""
    try:
        kind = Survey(dataset.facts, dataset.reading, dataset.palette, dataset.name).input_kind()
    except WoptError as error:
        return [str(error)]
    pages = (page.input for number in range(len(dataset)) for page in dataset.pages_of(number))
    problems = (_problem(partial(kind.prepare, page.picture, page.name, dataset.reading)) for page in pages)
    return list(filter(None, problems))


def _problem(action: Callable[[], Any]) -> str:
    try:
        action()
    except WoptError as error:
        return str(error)
    return ""


def _describe_pages(dataset: Dataset, findings: Findings) -> None:
    inputs = [facts.input for facts in dataset.facts]
    findings.facts |= {
        "pages": len(inputs),
        "sizes": dict(Counter("{}x{}".format(*facts.shape) for facts in inputs).most_common()),
        "kinds": dict(Counter(facts.description for facts in inputs).most_common()),
    }
    first_with: dict[int, int] = {}
    for index, facts in enumerate(inputs):
        if (first := first_with.setdefault(facts.digest, index)) != index:
            findings.warnings.append(f"{facts.name}: is the same picture as {inputs[first].name}.")


def _describe_labels(dataset: Dataset, task: Task, findings: Findings) -> None:
    def on_example(number: int) -> list[tuple[str, Counter[float], str] | str]:
        results: list[tuple[str, Counter[float], str] | str] = []
        for example in dataset.pages_of(number):
            try:
                page = LabelledPage(example, task, dataset.reading)
            except WoptError as error:
                results.append(str(error))
                continue
            counts = Counter[float]()
            for value, count in zip(
                page.meanings.tolist(), page.ideal.counts(page.scored).tolist(), strict=True
            ):
                counts[value if task.target.values else 0] += count
            results.append((example.input.name, +counts, page.region_name))
        return results

    totals, regions = Counter[float](), set()
    for results in track(thread_map(on_example, range(len(dataset))), "Checking", len(dataset)):
        for result in results:
            if isinstance(result, str):
                findings.problems.append(result)
                continue
            name, counts, region = result
            totals += counts
            regions.add(region)
            if not counts:
                findings.warnings.append(f"{name}: has no labelled pixel inside its mask.")
    findings.facts |= {
        "input": str(task.input),
        "output": str(task.target),
        "region": " or ".join(sorted(regions)),
        "labelled_pixels": totals.total(),
        "classes": {
            value_name(value): totals[value] / max(totals.total(), 1) for value in sorted(task.target.values)
        },
    }
