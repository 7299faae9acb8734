"""What a set is, and everything that is wrong with it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wopt.base.errors import WoptError
from wopt.base.progress import track
from wopt.base.threads import thread_map
from wopt.data.dataset import Dataset
from wopt.data.examples import ExamplePage, example_pages
from wopt.data.images import read_header, read_pages
from wopt.data.labelled import LabelledPage
from wopt.data.meaning.input_survey import input_kind
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import value_name
from wopt.data.sets.imageset import Example, Imageset


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # training would stop at these
    warnings: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)


class _PageLabels(NamedTuple):
    name: str
    counts: Counter[float]  # of the scored pixels, by class
    region: str


def check_set(imageset: Imageset, reading: Reading) -> Findings:
    findings = Findings(facts={"examples": len(imageset)})
    checked = thread_map(lambda number: _file_problems(imageset[number], number), range(len(imageset)))
    by_example = list(track(checked, "Reading", len(imageset)))
    findings.problems += dict.fromkeys(problem for problems in by_example for problem in problems)
    readable = [example for example, problems in zip(imageset, by_example, strict=True) if not problems]
    if not readable:
        return findings
    dataset = Dataset(Imageset(readable, name=imageset.name), reading)
    with _collecting(findings.warnings):
        if problem := _problem(_describe_pages, dataset, findings):
            findings.problems.append(problem)
        elif problem := _problem(_describe_labels, dataset, findings):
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
    """Loading an example stops at its first problem, so its files are then tried one by one."""
    first = _problem(_run_through, example_pages(example, number))
    if not first:
        return []
    sources = [source for source in example if source is not None]
    unreadable = [_problem(_run_through, read_pages(source)) for source in sources]
    if any(unreadable):
        return list(filter(None, unreadable))
    shapes = [read_header(source).shape for source in sources if isinstance(source, str)]
    if len(shapes) == 3 and shapes[0] not in shapes[1:]:  # `first` names the mask, but the ideal differs too
        return [first, _problem(_run_through, example_pages(example._replace(mask=None), number))]
    return [first]


def _run_through(pages: Iterator[Any]) -> None:
    for _ in pages:
        pass


def _input_problems(dataset: Dataset) -> list[str]:
    """For a set whose ideals make no task."""
    try:
        kind = input_kind(dataset.facts, dataset.reading)
    except WoptError as error:
        return [str(error)]
    pages = (page.input for number in range(len(dataset)) for page in dataset.pages_of(number))
    problems = (_problem(kind.prepare, page.picture, page.name, dataset.reading) for page in pages)
    return list(filter(None, problems))


def _problem(action: Callable[..., Any], *arguments: Any) -> str:
    """The message with which the call fails, if it does."""
    try:
        action(*arguments)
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


def _page_labels(example: ExamplePage, task: Task, reading: Reading) -> _PageLabels | str:
    """Or the page's problem."""
    try:
        page = LabelledPage(example, task, reading)
    except WoptError as error:
        return str(error)
    counts = Counter[float]()
    for value, count in zip(page.meanings.tolist(), page.ideal.counts(page.scored).tolist(), strict=True):
        counts[value if task.target.values else 0] += count
    return _PageLabels(example.input.name, +counts, page.region_name)


def _describe_labels(dataset: Dataset, findings: Findings) -> None:
    task = dataset.task

    def on_example(number: int) -> list[_PageLabels | str]:
        return [_page_labels(page, task, dataset.reading) for page in dataset.pages_of(number)]

    totals, regions = Counter[float](), set()
    for results in track(thread_map(on_example, range(len(dataset))), "Checking", len(dataset)):
        for result in results:
            if isinstance(result, str):
                findings.problems.append(result)
                continue
            totals += result.counts
            regions.add(result.region)
            if not result.counts:
                findings.warnings.append(f"{result.name}: has no labelled pixel inside its mask.")
    findings.facts |= {
        "input": str(task.input),
        "output": str(task.target),
        "region": " or ".join(sorted(regions)),
        "labelled_pixels": totals.total(),
        "classes": {
            value_name(value): totals[value] / max(totals.total(), 1) for value in sorted(task.target.values)
        },
    }
