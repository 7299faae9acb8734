"""Making scikit-learn estimators by name, and saving those that wopt cannot convert."""

import logging
from importlib import import_module
from typing import Any

import numpy as np

from wopt.base.errors import WoptError, unknown

log = logging.getLogger(__name__)


def estimator_named(name: str, parameters: dict[str, Any]) -> Any:
    """Only scikit-learn's own classifiers: a config must not be able to run other code."""
    classifiers = dict(import_module("sklearn.utils").all_estimators("classifier"))
    kind = classifiers.get(name.rpartition(".")[2])
    if kind is None:
        raise WoptError(unknown("scikit-learn classifier", name, classifiers))
    try:
        return kind(**parameters)
    except TypeError as error:
        raise WoptError(f"{name}: {error}.") from None


def dump(estimator: Any) -> dict[str, Any]:
    import sklearn
    import skops.io

    name, content = type(estimator).__name__, skops.io.dumps(estimator)
    if untrusted := skops.io.get_untrusted_types(data=content):
        raise WoptError(
            f"This {name} cannot be saved, because it could not be loaded safely: it holds "
            f"{', '.join(untrusted)}. "
            "Trees, forests and linear models can always be saved."
        )
    log.warning("This model holds a %s, so it opens only with scikit-learn %s.", name, sklearn.__version__)
    return {"scikit_learn": sklearn.__version__, "skops": np.frombuffer(content, np.uint8)}


def load(state: dict[str, Any]) -> Any:
    import sklearn
    import skops.io

    if state["scikit_learn"] != sklearn.__version__:
        raise WoptError(
            f"it holds an estimator of scikit-learn {state['scikit_learn']}, and {sklearn.__version__} is "
            "installed. Install that version, or train the model again"
        )
    return skops.io.loads(state["skops"].tobytes())
