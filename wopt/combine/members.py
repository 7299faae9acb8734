"""What extractors over other operators share."""

from collections.abc import Sequence
from typing import Any

from wopt.base.component import require
from wopt.base.errors import WoptError
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task, common_task
from wopt.data.windows import WindowLike
from wopt.features.base import Extractor
from wopt.operators.base import Operator


class OverOperators(Extractor):
    """Takes class values, input kind and mask rule from trained operators."""

    task: Task

    def __init__(self, operators: Sequence[Operator], window: WindowLike | None = None) -> None:
        super().__init__(window)
        if not operators or not all(isinstance(operator, Operator) for operator in operators):
            raise WoptError(
                f"Expected trained operators, each an argument: {type(self).__name__}(*operators)."
            )
        self.operators = list(operators)
        self.task = self._members_task = common_task([operator.task for operator in operators])
        self.members_reach = max(operator.reach for operator in operators)

    def settings(self) -> dict[str, Any]:
        return {"operators": self.operators} | super().settings()

    @classmethod
    def rebuild(cls, settings: dict[str, Any], state: dict[str, Any]) -> Any:
        return cls(*settings["operators"], **{name: settings[name] for name in cls.setting_names()})

    @property
    def members(self) -> Sequence[Operator]:
        return self.operators

    @property
    def row_bytes(self) -> float:
        return self.width if self.task.target.values else 4 * self.width

    def task_for(self, dataset: Dataset) -> Task:
        return dataset.task_after(self._members_task)

    def bind(self, task: Task) -> None:
        require(common_task([task, self._members_task]).target == task.target, "combination of operators")
        super().bind(task)
