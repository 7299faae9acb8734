"""The operator interface. Tiling, threads, masks, evaluation and saving are written against it."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wopt.base.component import Component
from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.classifiers.base import likeliest
from wopt.data.dataset import Dataset, SetLike, as_dataset
from wopt.data.examples import input_pages, source_name
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import as_colours
from wopt.data.tiles import Page, Tile
from wopt.data.windows import Window
from wopt.operators import tiling

if TYPE_CHECKING:
    from wopt.operators.scoring.measures import Evaluation

Image = PathLike | np.ndarray


class Operator(Component):
    """Maps an image to an image, looking no farther than `reach` from each pixel.

    A subclass gives `reach`, `fit` and `scores`. `**reading` stands for the options of `Reading`.
    """

    role = "operator"

    def __init__(self) -> None:
        self._task: Task | None = None
        self.record: dict[str, Any] = {}  # how it was trained; saved with it

    @property
    def reach(self) -> int:
        raise NotImplementedError

    def fit(self, dataset: Dataset) -> Task:
        """Learn, and give the task that was learned."""
        raise NotImplementedError

    def scores(self, tile: Tile) -> np.ndarray:
        """float32 (classes, positions) of probabilities. For regression, (1, positions) of shades."""
        raise NotImplementedError

    def predict(self, tile: Tile) -> np.ndarray:
        """A uint8 class index, or a shade, for each of the tile's positions."""
        return likeliest(self.scores(tile)) if self.task.target.values else self.scores(tile)[0]

    def bind(self, task: Task) -> None:
        """Take a task without training, as after loading. A subclass checks its learned state here."""
        self._task = task

    @property
    def raw_window(self) -> Window | None:
        """A window, if `scores` and `predict` also take `Patterns` over it in place of a tile."""
        return None

    @property
    def border(self) -> tuple[int, int]:
        """The rows and columns that `skip_border` leaves out at each side."""
        return self.reach, self.reach

    @property
    def task(self) -> Task:
        if self._task is None:
            raise WoptError("This operator is not trained yet. Call .train(imageset) first.")
        return self._task

    @property
    def classes(self) -> np.ndarray:
        """The classes' values in increasing order: grey levels, or (classes, 3) colours."""
        values = np.sort(self.task.target.values)
        return (
            as_colours(values).astype(np.uint8)
            if self.task.has_colours
            else values.astype(self.task.target.depth)
        )

    def train(self, imageset: SetLike, **reading: Any) -> Self:
        dataset = as_dataset(imageset, **reading)
        self._task = None  # if training fails, what was learned before may be half replaced
        self._task = self.fit(dataset)
        self.record = {}
        self.remember(dataset)
        return self

    def remember(self, *datasets: Dataset) -> None:
        """Record the training pages, so that `eval` can tell when it meets one."""
        digests = {facts.input.digest for dataset in datasets for facts in dataset.facts}
        self.record["training_pages"] = sorted(digests | self.training_pages)
        self.record["seed"] = datasets[0].reading.seed

    @property
    def training_pages(self) -> set[int]:
        return set(self.record.get("training_pages", ()))

    def apply(
        self, image: Image, mask: Image | None = None, *, tile_size: int | None = None, **reading: Any
    ) -> Any:
        """The result, in the ideals' own values or colours. A stack of pages gives a stack."""
        results = tiling.Results(self)
        return _stacked([results.result(page, tile_size) for page in self._pages(image, mask, reading)])

    def probabilities(
        self, image: Image, mask: Image | None = None, *, tile_size: int | None = None, **reading: Any
    ) -> Any:
        """float32 (rows, columns, classes), in the order of `classes`."""
        maps = (tiling.probabilities(self, page, tile_size) for page in self._pages(image, mask, reading))
        return _stacked([np.moveaxis(planes, 0, -1) for planes in maps])

    def measure(self, imageset: SetLike, *, skip_border: bool = False, **reading: Any) -> "Evaluation":
        from wopt.operators.scoring.evaluation import evaluate

        return evaluate(self, as_dataset(imageset, keep_pages=False, **reading), skip_border)

    def eval(
        self, imageset: SetLike, *, per_image: bool = False, binary: bool = False, **options: Any
    ) -> Any:
        """The error (for regression, the mean absolute one) or, with `binary`, (TP, TN, FP, FN).

        `per_image` adds a list with each page's (wrong, total), or its four counts.
        """
        evaluation = self.measure(imageset, **options)
        if binary:
            pooled: Any = evaluation.pooled.outcomes(evaluation.positive)
            each: list[Any] = [score.outcomes(evaluation.positive) for _, score in evaluation.pages]
        else:
            pooled, each = evaluation.error, [(score.wrong, score.total) for _, score in evaluation.pages]
        return (pooled, each) if per_image else pooled

    def save(self, path: PathLike) -> None:
        from wopt.operators.model_file import save

        save(self, path)

    def _pages(self, image: Image, mask: Image | None, options: dict[str, Any]) -> list[Page]:
        reading = Reading().updated(**options)
        pages = input_pages(image, mask, source_name(image, "input"))
        return [self.task.page(page.picture, page.mask, page.name, reading)[0] for page in pages]


def _stacked(pages: list[np.ndarray]) -> Any:
    if len(pages) == 1:
        return pages[0]
    return np.stack(pages) if len({page.shape for page in pages}) == 1 else pages
