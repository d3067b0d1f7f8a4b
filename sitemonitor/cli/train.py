import importlib
import os
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from recognition.errors import BadInput, naming
from recognition.runtime import SHIPPED, Model
from recognition.training.photos import Photo, posed, read_photos
from recognition.training.plan import Plan


def run(args: Namespace) -> None:
    if args.out.is_dir() or not os.access(args.out.parent, os.W_OK):
        raise BadInput(f"{args.out}: cannot write a file there")
    if not 0 < args.minutes < 1e5:
        raise BadInput("--minutes must be above 0")
    data = [] if args.method == "rhythm" else [_photos(args)]  # rhythm learns from simulated signals alone
    with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}{postfix}", mininterval=2) as bar:

        def progress(done: float, note: str) -> None:
            bar.set_postfix_str(note, refresh=False)
            bar.update(int(100 * done) - bar.n)

        plan = Plan(args.out, args.minutes, _start(args), not args.general, progress)
        try:
            importlib.import_module(f"recognition.training.{args.method}").train(*data, plan)
        except ModuleNotFoundError as error:
            raise BadInput(
                f"training needs {error.name}: install the train extra, with pip install '.[train]'"
            ) from None
    print(f"Wrote {args.out}")


def _start(args: Namespace) -> Path | None:
    if args.start and args.method != "yolo":
        with naming(args.start):
            Model(args.start)
    return args.start or (None if args.general or args.method == "yolo" else SHIPPED / f"{args.method}.onnx")


def _photos(args: Namespace) -> list[Photo]:
    photos = [photo for photo in read_photos(args.data) if not (args.general and photo.held_out)]
    folders = ", ".join(map(str, args.data)) or "no folder given"
    if not any(0 in photo.boxes[:, 0] for photo in photos):
        raise BadInput(f"{folders}: no excavator is labelled")
    if args.method == "pose" and not posed(photos):
        raise BadInput(f"{folders}: no excavator has keypoints, which pose learns from")
    return photos
