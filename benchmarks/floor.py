"""The least that `wopt apply` could take: a process that only decodes inputs and encodes given results.

python benchmarks/floor.py MODEL SET   compares the two
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import print_row, run_python, run_wopt, timed


def decode_and_encode(set_path, folder, codec):
    """In wopt's threads, with its own codec or with Pillow. Each ideal stands in for its result."""
    from wopt import Imageset, read_image
    from wopt.base.threads import thread_map
    from wopt.data.image_writing import write_image
    from wopt.data.images import read_header

    examples = Imageset.read(set_path)
    read_header(examples[0].ideal)  # importing the codec belongs to the floor
    preparing, results = timed(lambda: [read_image(example.ideal) for example in examples])

    def with_wopt(number):
        read_image(examples[number].input)
        write_image(Path(folder, f"{number}.png"), [results[number]])

    def with_pillow(number):
        from PIL import Image

        Image.open(examples[number].input).load()
        Image.fromarray(results[number]).save(Path(folder, f"{number}.png"), compress_level=1)

    list(thread_map(with_wopt if codec == "wopt" else with_pillow, range(len(examples))))
    print(json.dumps({"preparing": preparing}))


def floor_of(set_path, codec="wopt"):
    """The seconds of the whole process."""
    with TemporaryDirectory() as scratch:
        process = run_python(__file__, "--floor", set_path, scratch, codec)
    return process.seconds - process.result["preparing"]


def compare(model, set_path, repeats=7):
    runs = []
    for _ in range(repeats):
        with TemporaryDirectory() as scratch:
            applying = run_wopt("apply", model, set_path, "-o", scratch).seconds
        runs.append([applying, floor_of(set_path), floor_of(set_path, "pillow")])
    applying, floor, pillow = map(min, zip(*runs, strict=True))
    print_row("apply, s", "floor, s", "ratio", "Pillow's floor", "ratio")
    print_row(applying, floor, applying / floor, pillow, applying / pillow)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    decode_and_encode(*sys.argv[2:]) if sys.argv[1] == "--floor" else compare(*sys.argv[1:])
