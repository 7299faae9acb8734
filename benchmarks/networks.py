"""Networks: the dense forms of the patch network, and accuracy for a time limit.

python benchmarks/networks.py forms
python benchmarks/networks.py train FOLDER SECONDS [OPTION...]

FOLDER has training.set and test.set. The options go to `wopt train`, and default to `--preset best`.
"""

import sys
import tempfile
from pathlib import Path

from timing import best_time, print_row, run_wopt


def forms(side: int = 256) -> None:
    import torch

    from wopt.nets.hardware import as_batch, placed
    from wopt.nets.patch import patch_classifier
    from wopt.nets.surgery import fully_convolutional, one_pass, shift_and_stitch

    network = placed(fully_convolutional(patch_classifier(), 65)).requires_grad_(False)
    image = as_batch(torch.rand(1, side + 64, side + 64, 1).numpy())
    fast = best_time(lambda: one_pass(network, image, 65).cpu())
    slow = best_time(lambda: shift_and_stitch(network, image, 65).cpu(), 2)
    gap = (one_pass(network, image, 65) - shift_and_stitch(network, image, 65)).abs().max().item()
    print_row("one pass, s", "stitched, s", "ratio", "largest gap")
    print_row(fast, slow, slow / fast, gap)


def train(folder: str, seconds: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, options = Path(scratch, "model.wopt"), options or ("--preset", "best")
        trained = run_wopt(
            "train", Path(folder, "training.set"), "-o", model, "--time-limit", seconds, *options
        )
        tested = run_wopt("eval", model, Path(folder, "test.set"))
    print_row("error", "mean F1", "train, s", "eval, s", "peak MiB", "steps")
    steps = trained.result.get("network", {}).get("steps")
    measures = tested.result["error"], tested.result.get("mean_f1")
    print_row(*measures, trained.seconds, tested.seconds, max(trained.peak_mib, tested.peak_mib), steps)
    for entry in trained.result.get("contest", ()):
        print_row(entry["name"], entry["error"], "kept" * entry["won"])


if __name__ == "__main__":
    commands = {"forms": forms, "train": train}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
