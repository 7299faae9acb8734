"""What is learned by watching a network on crops: its progress, safe augmentations and its threshold."""

import logging
from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from wopt.classifiers.threshold import best_threshold
from wopt.data.meaning.targets import Shades
from wopt.nets.crops import Batch, Crops
from wopt.nets.objective import Objective
from wopt.nets.recipe import Augmentation
from wopt.nets.session import Preview

log = logging.getLogger(__name__)

_WATCHED_BATCHES, _THRESHOLD_BATCHES, _PREVIEWS = 4, 32, 4
_TOLERATED = 1.3  # the held-out loss of augmented crops, over that of plain ones
_WATCHING = 1  # starts the seeds of its crops, as 0 does those of the training steps


class Monitor:
    """Of the training or the held-out images. It always looks at the same crops."""

    def __init__(self, objective: Objective, crops: Crops, batch_size: int) -> None:
        self._objective, self._crops, self._batch_size = objective, crops, batch_size

    def preview(self) -> Preview:
        return self._watch(0)[1]

    def measures(self) -> tuple[float, float, Preview]:
        """The loss, the error, and a few of the crops."""
        (loss, seen), target = self._watch(_WATCHED_BATCHES), self._objective.task.target
        gaps = (seen.results - seen.ideals)[seen.labelled]
        faults = target.peak * np.abs(gaps) if isinstance(target, Shades) else gaps != 0
        return loss, float(faults.sum() / max(len(faults), 1)), Preview(*(part[:_PREVIEWS] for part in seen))

    def harmless(self, kinds: list[Augmentation]) -> tuple[Augmentation, ...]:
        """A change that a network survives without having seen it leaves the task what it was."""
        plain, *losses = (self._watch(2 * _WATCHED_BATCHES, [kind])[0] for kind in ["", *kinds])
        log.debug("Held-out loss: %g plain, %s", plain, dict(zip(kinds, losses, strict=True)))
        return tuple(kind for kind, loss in zip(kinds, losses, strict=True) if loss <= _TOLERATED * plain)

    def threshold(self) -> float:
        """Of two classes."""
        odds, ideals = [], []
        for number in range(_THRESHOLD_BATCHES):
            batch = self._crops.batch(self._batch_size, [_WATCHING, number])
            scores, labelled = self._scores(batch).cpu().numpy(), self._objective.labelled(batch)
            odds.append((scores[:, 1] - scores[:, 0])[labelled])
            ideals.append(batch.targets[labelled] == 1)
        log_odds, wanted = np.concatenate(odds), np.concatenate(ideals)

        def f1_with(shift: float) -> float:
            given = log_odds + shift > 0
            return 2 * np.count_nonzero(given & wanted) / (given.sum() + wanted.sum())

        return best_threshold(f1_with) if 0 < 2 * wanted.sum() < len(wanted) else 0.5

    def _watch(self, batches: int, augment: Collection[str] = ()) -> tuple[float, Preview]:
        objective, trim = self._objective, self._crops.design.trim
        batch = self._crops.batch(max(_PREVIEWS, batches * self._batch_size), [_WATCHING], augment)
        scores, side = self._scores(batch), batch.targets.shape[1]
        results = (scores.max(1).indices if objective.task.target.values else scores[:, 0]).cpu().numpy()
        images = batch.images[:, trim : trim + side, trim : trim + side]
        preview = Preview(images, batch.targets, results, objective.labelled(batch))
        return objective.loss(scores, batch).item(), preview

    @torch.no_grad()
    def _scores(self, batch: Batch) -> Tensor:
        self._objective.module.eval()
        return self._objective.scores(batch)
