"""Makes test data that the shipped models were not trained on, for `sitemonitor evaluate`.

python benchmarks/accuracy.py scenes OUT        rendered shifts, each with its *.truth.json
python benchmarks/accuracy.py far PHOTOS OUT    the held-out photos, shrunk into a wide frame
"""

import argparse
import json
from pathlib import Path

from recognition.evaluation.pictures import far_view
from recognition.simulation.scenes import random_scene
from recognition.training.photos import read_photos, write_photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["scenes", "far"])
    parser.add_argument("photos", type=Path, nargs="?")
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 120], metavar=("FIRST", "END"))
    args = parser.parse_args()
    args.out.mkdir(exist_ok=True)
    if args.what == "far":
        write_photos([far_view(photo, 0.12) for photo in read_photos([args.photos]) if photo.held_out], args.out)
        return
    for seed in range(*args.seeds):
        scene = random_scene(seed, 600, machines=1 + seed % 3)
        scene.write(args.out / f"{seed}.mp4")
        (args.out / f"{seed}.truth.json").write_text(json.dumps(scene.truth()))


if __name__ == "__main__":
    main()
