"""The method that trains a neural network."""

import logging
from contextlib import closing

import msgspec
from msgspec.structs import replace

from wopt.data.dataset import Dataset
from wopt.experiments.methods import Method, Training
from wopt.experiments.plan.fingerprint import task_on_ink
from wopt.nets.designs import AnyDesign, UNetDesign
from wopt.nets.feed import Channel, ContrastBy
from wopt.nets.recipe import Recipe
from wopt.nets.session import Session
from wopt.operators.base import Operator

log = logging.getLogger(__name__)

SNAPSHOT = "snapshot.npz"
_SECONDS_FOR_THE_GIF = 0.015  # an epoch


class NetworkMethod(Method, frozen=True, kw_only=True, tag="network"):
    """docs/networks.md explains each setting."""

    keeps_time = True

    design: AnyDesign = UNetDesign()
    training: Recipe = Recipe()
    channel: Channel = "all"
    contrast: ContrastBy | None = None
    ink_only: bool = False

    @property
    def has_network(self) -> bool:
        return True

    def train(self, data: Training) -> Operator:
        from wopt.nets.network import hold_out

        return self.trained(*hold_out(data.whole, self.training.held_out), data)

    def trained(self, dataset: Dataset, held: Dataset | None, data: Training) -> Operator:
        from wopt.nets.network import Network

        network = Network(self.design, self.training, channel=self.channel, contrast=self.contrast)
        task = (self.ink_only and task_on_ink(dataset)) or dataset.task
        if data.folder is None:
            network.train_on(task, dataset, held, Session(data.deadline))
        else:
            from wopt.report.training_log import TrainingLog

            deadline, snapshot = (
                data.deadline - _SECONDS_FOR_THE_GIF * self.training.epochs,
                data.folder / SNAPSHOT,
            )
            with closing(TrainingLog(data.folder)) as training_log:
                try:
                    network.train_on(
                        task, dataset, held, Session(deadline, snapshot, data.resume, training_log)
                    )
                except KeyboardInterrupt:
                    if snapshot.exists():
                        log.warning("To go on from the last finished epoch, use wopt train with --resume.")
                    raise
                training_log.animate()
        replace(self, training=msgspec.convert(network.record.pop("recipe"), Recipe)).note_in(network)
        return network
