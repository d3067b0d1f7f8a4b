import importlib
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from recognition.errors import BadInput, check_writable, naming
from recognition.runtime import SHIPPED, Model
from recognition.simulation.stills import EXCAVATOR
from recognition.training.photos import Photo, posed, read_photos
from recognition.training.plan import Plan


def run(args: Namespace) -> None:
    check_writable(args.out)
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
    if not any(EXCAVATOR in photo.boxes[:, 0] for photo in photos):
        raise BadInput(f"{folders}: no excavator is labelled")
    if args.method == "pose" and not posed(photos):
        raise BadInput(f"{folders}: no excavator has keypoints, which pose learns from")
    return photos
