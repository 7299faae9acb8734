"""Writing a network as an ONNX graph that takes a whole page."""

import io
import json
import warnings

from wopt.base.errors import WoptError
from wopt.base.extras import require_package
from wopt.base.files import MARK, PathLike, atomic_write
from wopt.nets.network import Network
from wopt.operators.base import Operator

_OPSET = 17


def write_onnx(network: Operator, path: PathLike) -> None:
    if not isinstance(network, Network):
        raise WoptError(
            f"{path}: only a network can be written as ONNX, and this model is not one, or not one alone. "
            "Train one with 'method: network' in a config."
        )
    require_package("onnx", "ONNX files")
    import onnx
    import torch

    from wopt.nets.whole_page import WholePage

    feed, task = network.feed, network.task
    inputs = {"image": torch.zeros(1, task.input.channels, 37, 41)}
    if feed.is_normalised:
        inputs |= {"level": torch.zeros(1, feed.channels), "spread": torch.ones(1, feed.channels)}
    output, content = "probabilities" if task.target.values else "shades", io.BytesIO()
    sizes = {0: "pages", 2: "rows", 3: "columns"}
    with warnings.catch_warnings(
        action="ignore"
    ):  # The newer exporter takes many seconds, and more packages.
        torch.onnx.export(
            WholePage(network).eval(),
            tuple(inputs.values()),
            content,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes={name: {0: "pages"} for name in inputs} | {"image": sizes, output: sizes},
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(content.getvalue())
    facts = {"input": str(task.input), "classes": json.dumps(network.classes.tolist()), "format": MARK}
    facts |= {
        "ink_only": json.dumps(task.ink_only),
        "contrast": str(feed.contrast if feed.is_normalised else ""),
    }
    onnx.helper.set_model_props(model, facts)
    with atomic_write(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
