"""Making scikit-learn estimators by name, and saving those that wopt cannot convert."""

import io
import json
import logging
import zipfile
from copy import deepcopy
from importlib import import_module
from typing import Any

import numpy as np

from wopt.base.component import require
from wopt.base.errors import WoptError, unknown
from wopt.base.limits import MAX_MODEL_BYTES
from wopt.classifiers import scikit_checks

log = logging.getLogger(__name__)

# Of skops' ways to build an object. The others give functions, random generators or unchecked indices.
_PLAIN_NODES = {"JsonNode", "DictNode", "ListNode", "TupleNode", "SliceNode", "NdArrayNode", "LossNode"}
_PLAIN_TYPE_MODULES = {"builtins", "numpy"}
# scikit-learn's own list of estimators imports everything, PyTorch included, and takes a second longer.
_MODULES = """
    tree linear_model svm ensemble neighbors naive_bayes neural_network discriminant_analysis
    gaussian_process dummy calibration multiclass
"""


def estimator_named(name: str, parameters: dict[str, Any]) -> Any:
    """Only scikit-learn's own classifiers: a config must not be able to run other code."""
    from sklearn.base import ClassifierMixin

    savable: dict[str, Any] = {}
    for module in (import_module(f"sklearn.{each}") for each in _MODULES.split()):
        kinds = {key: kind for key, kind in vars(module).items() if key in scikit_checks.CLASSES}
        savable |= {key: kind for key, kind in kinds.items() if issubclass(kind, ClassifierMixin)}
        if kind := savable.get(name.rpartition(".")[2]):
            break
    else:
        raise WoptError(unknown("scikit-learn classifier", name, savable))
    try:
        return kind(**parameters)
    except TypeError as error:
        raise WoptError(f"{name}: {error}.") from None


def dump(estimator: Any) -> dict[str, Any]:
    import sklearn
    import skops.io

    name = type(estimator).__name__
    try:
        content = skops.io.dumps(scikit_checks.as_plain_data(deepcopy(estimator)))
        _loads(content)
    except Exception as error:  # skops fails in many ways on what it does not know
        raise WoptError(
            f"This {name} cannot be saved, because it could not be loaded safely: {error}. "
            "docs/model-file.md lists the estimators that can be saved."
        ) from None
    log.warning("This model holds a %s, so it opens only with scikit-learn %s.", name, sklearn.__version__)
    return {"scikit_learn": sklearn.__version__, "skops": np.frombuffer(content, np.uint8)}


def load(state: dict[str, Any]) -> Any:
    import sklearn

    if state["scikit_learn"] != sklearn.__version__:
        raise WoptError(
            f"it holds an estimator of scikit-learn {state['scikit_learn']}, and {sklearn.__version__} is "
            "installed. Install that version, or train the model again"
        )
    return _loads(state["skops"].tobytes())


def _loads(content: bytes) -> Any:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        require(all(entry.compress_type == zipfile.ZIP_STORED for entry in entries), "estimator")
        require(sum(entry.file_size for entry in entries) <= MAX_MODEL_BYTES, "estimator size")
        json.loads(archive.read("schema.json"), object_hook=_allowed)
    return scikit_checks.restored(skops.io.loads(content, trusted=scikit_checks.HELPERS))


def _allowed(node: dict[str, Any]) -> None:
    """skops trusts every estimator, but some index their arrays unchecked."""
    loader, module, name = (node.get(key) for key in ("__loader__", "__module__", "__class__"))
    if loader is None or loader in _PLAIN_NODES or (loader == "TypeNode" and module in _PLAIN_TYPE_MODULES):
        return
    if name not in scikit_checks.CLASSES:
        raise WoptError(f"it holds a {module}.{name}")
