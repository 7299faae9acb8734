"""The names by which configs, the command line and model files know each kind of component."""

from importlib import import_module
from typing import Any

from wopt.base.errors import WoptError, unknown

# A module is imported only when one of its kinds is asked for.
_KINDS: dict[str, dict[str, str | type]] = {
    "operator": {
        "window": "wopt.operators.woperator:WOperator",
        "network": "wopt.nets.network:Network",
    },
    "extractor": {
        "raw": "wopt.features.raw:RAWFeatureExtractor",
        "planes": "wopt.features.planes:FilterPlanes",
        "raw-bits": "wopt.features.raw_bits:RAWBitFeatureExtractor",
        "aperture": "wopt.features.aperture:Aperture",
        "nystrom": "wopt.features.nystrom:NystromFeatures",
        "lbp": "wopt.features.descriptors.lbp:LBPExtractor",
        "sobel": "wopt.features.descriptors.sobel:SobelExtractor",
        "hog": "wopt.features.descriptors.hog:HOGExtractor",
        "moments": "wopt.features.descriptors.moments:MomentsExtractor",
        "fourier": "wopt.features.descriptors.fourier:FourierExtractor",
        "concatenation": "wopt.features.concatenation:Concatenation",
        "relief": "wopt.features.selection:Relief",
        "mutual-information": "wopt.features.selection:MutualInformation",
        "bit-planes": "wopt.features.bit_planes:BitPlanes",
        "context": "wopt.combine.context:ContextFeatures",
        "combination": "wopt.combine.pattern:CombinationPattern",
    },
    "classifier": {
        "tree": "wopt.classifiers.tree:Tree",
        "forest": "wopt.classifiers.forest:Forest",
        "boost": "wopt.classifiers.boost:Boost",
        "linear": "wopt.classifiers.linear:Linear",
        "isi": "wopt.classifiers.isi:ISI",
        "sklearn": "wopt.classifiers.scikit:SKClassifier",
        "vote": "wopt.combine.vote:WeightedVote",
    },
}


def register(name: str, kind: Any) -> None:
    """Let this program's configs and model files use its own operator, extractor or classifier class."""
    role = getattr(kind, "role", None)
    if not isinstance(kind, type) or role not in _KINDS:
        raise WoptError(f"Expected a subclass of wopt's Operator, Extractor or Classifier, found {kind!r}.")
    if isinstance(_KINDS[role].get(name), str):
        raise WoptError(f"The {role} name {name!r} is one of wopt's own. Choose another.")
    _KINDS[role][name] = kind


def find(role: str, name: str) -> Any:
    kind = _KINDS[role].get(name)
    if kind is None:
        raise WoptError(
            f"{unknown(role, name, _KINDS[role])} A class of your own needs wopt.register(name, cls) first."
        )
    if isinstance(kind, str):
        module, _, attribute = kind.partition(":")
        return getattr(import_module(module), attribute)
    return kind


def name_of(kind: Any) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    for name, entry in _KINDS[kind.role].items():
        if entry in (kind, path):
            return name
    raise WoptError(f"To save a {kind.__name__}, first call wopt.register('a-name', {kind.__name__}).")
