import importlib
from argparse import Namespace

from recognition.errors import BadInput
from recognition.training.photos import read_photos


def run(args: Namespace) -> None:
    if args.out.suffix != ".onnx" or not args.out.parent.is_dir():
        raise BadInput(f"{args.out}: give an .onnx file in a folder that exists")
    if not 0 < args.minutes < 1e5:
        raise BadInput("--minutes must be above 0")
    data = []
    if args.method != "rhythm":  # which learns from simulated signals alone
        data = [[photo for photo in read_photos(args.data) if not photo.held_out]]
        if not data[0]:
            raise BadInput(f"{args.method} needs photos: give a folder with images/, labels/ and classes.txt")
    try:
        trainer = importlib.import_module(f"recognition.training.{args.method}")
    except ModuleNotFoundError as error:
        raise BadInput(f"training needs {error.name}: install the train extra, with pip install '.[train]'") from None
    trainer.train(*data, args.minutes, args.out)
    print(f"Wrote {args.out}")
