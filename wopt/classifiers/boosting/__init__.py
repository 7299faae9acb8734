"""Boosted trees over bits and grey values: arrays in, arrays out."""

from wopt.classifiers.boosting.ensemble import Ensemble
from wopt.classifiers.boosting.parts import Examples
from wopt.classifiers.boosting.settings import Settings
from wopt.classifiers.boosting.source import Source
from wopt.classifiers.boosting.training import Progress, boost

__all__ = ["Ensemble", "Examples", "Progress", "Settings", "Source", "boost"]
