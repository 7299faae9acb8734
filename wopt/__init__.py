"""wopt learns image operators from pairs of input and ideal images."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `wopt --help` and each command import only what they need.
_MODULES = {
    "base.errors": ["WoptError"],
    "base.registry": ["register"],
    "base.spread": ["use_scheduler"],
    "base.threads": ["use_jobs"],
    "data.dataset": ["Dataset"],
    "data.images": ["read_image"],
    "data.sets.imageset": ["Imageset"],
    "data.meaning.reading": ["Reading"],
    "data.windows": ["random_win", "read_window", "rectangle", "square", "write_window"],
    "features.base": ["Extractor"],
    "features.raw": ["RAWFeatureExtractor"],
    "features.raw_bits": ["RAWBitFeatureExtractor"],
    "features.aperture": ["Aperture"],
    "features.nystrom": ["NystromFeatures"],
    "features.descriptors.lbp": ["LBPExtractor"],
    "features.descriptors.sobel": ["SobelExtractor"],
    "features.descriptors.hog": ["HOGExtractor"],
    "features.descriptors.moments": ["MomentsExtractor"],
    "features.descriptors.fourier": ["FourierExtractor"],
    "features.concatenation": ["Concatenation"],
    "features.selection": ["MutualInformation", "Relief"],
    "features.planes": ["FilterPlanes"],
    "features.tables": ["Values"],
    "classifiers.boost": ["Boost"],
    "classifiers.isi": ["ISI"],
    "operators.intervals": ["read_intervals", "write_intervals"],
    "classifiers.base": ["Classifier"],
    "classifiers.forest": ["Forest"],
    "classifiers.scikit": ["SKClassifier"],
    "classifiers.tree": ["Tree"],
    "operators.base": ["Operator"],
    "operators.model_file": ["load"],
    "operators.woperator": ["WOperator"],
    "nets.network": ["Network"],
    "combine.candidates": ["RandomOperators"],
    "combine.nilc": ["nilc"],
    "combine.pattern": ["CombinationPattern"],
    "combine.precomputed": ["nilc_precomputed"],
    "combine.vote": ["WeightedVote"],
    "report.evaluating": ["evaluate"],
    "combine.context": ["ContextFeatures"],
    "features.bit_planes": ["BitPlanes"],
    "experiments.automatic": ["train"],
    "experiments.estimator": ["OperatorClassifier"],
    "report.progress": ["plot_progress"],
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'wopt' has no attribute {name!r}")
    return getattr(import_module(f"wopt.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
