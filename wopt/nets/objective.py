"""A network's scores and loss on a batch of crops."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wopt.data.meaning.task import Task
from wopt.nets.crops import UNLABELLED, Batch
from wopt.nets.hardware import as_batch, device


class Objective:
    def __init__(self, module: nn.Module, task: Task, precision: str) -> None:
        self.module, self.task, self._precision = module, task, precision

    def scores(self, batch: Batch) -> Tensor:
        with torch.autocast(device().type, torch.bfloat16, self._precision == "bfloat16"):
            return self.module(as_batch(batch.images)).float()

    def loss(self, scores: Tensor, batch: Batch) -> Tensor:
        targets = torch.from_numpy(batch.targets).to(device())
        count = int(np.count_nonzero(self.labelled(batch))) or 1
        if self.task.target.values:
            return (
                functional.cross_entropy(scores, targets.long(), ignore_index=UNLABELLED, reduction="sum")
                / count
            )
        wanted = torch.where(targets.isnan(), scores[:, 0].detach(), targets)
        return functional.smooth_l1_loss(scores[:, 0], wanted, reduction="sum", beta=0.02) / count

    def labelled(self, batch: Batch) -> np.ndarray:
        return batch.targets != UNLABELLED if self.task.target.values else ~np.isnan(batch.targets)
