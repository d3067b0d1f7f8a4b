"""The `sitemonitor` command. Those that need no database start without Django; the rest are Django's."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from recognition.errors import BadInput

SITE_COMMANDS = """other commands:
  serve [--port N]       run the web server and the worker
  createsuperuser        make an admin's account
  drf_create_token USER  make a token for the REST API
  help                   list every command that uses the database"""
CLASS_HELP = "what an ultralytics model's class means: excavator, truck, stretching, bending or ignore"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "sitemonitor",
        description="Count what every excavator did.",
        epilog=SITE_COMMANDS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)

    analyze = commands.add_parser("analyze", help="count cycles, idle time and loads in a video")
    analyze.add_argument("file", type=Path)
    analyze.add_argument("--annotate", type=Path, metavar="OUT.mp4", help="also write the video with its overlay")

    detect = commands.add_parser("detect", help="find excavators and trucks in images")
    detect.add_argument("images", type=Path, nargs="+", metavar="IMAGE")

    evaluate = commands.add_parser("evaluate", help="score the models against labels")
    evaluate.add_argument("data", type=Path, nargs="+", metavar="DATA", help="labelled pictures, videos or frames")
    evaluate.add_argument("--held-out", action="store_true", help="only the pictures that train --general leaves out")

    for command in (analyze, evaluate):
        add = command.add_argument
        add("--method", choices=["rhythm", "paper"], default="rhythm", help="paper: the published fixed 2-6 s window")
    for command in (analyze, detect, evaluate):
        add = command.add_argument
        add("--json", action="store_true", help="print JSON")
        add("--model", type=Path, action="append", default=[], metavar="PATH", help="your own detector or pose model")
        add("--class", dest="classes", type=_pair, action="append", default=[], metavar="NAME=KIND", help=CLASS_HELP)

    add = commands.add_parser("train", help="train a model (needs the train extra)").add_argument
    add("method", choices=["detector", "pose", "yolo", "rhythm"])
    add("data", type=Path, nargs="*", metavar="DATA", help="folders with images/, labels/ and classes.txt")
    add("--out", type=Path, required=True, metavar="PATH", help="the ONNX file to write")
    add("--minutes", type=float, default=8, help="how long to train (default: 8)")
    add("--from", dest="start", type=Path, metavar="PATH", help="the model to go on from (default: the shipped one)")
    add("--general", action="store_true", help="train for any site from ImageNet's weights, as the shipped models were")
    return parser


def _pair(text: str) -> tuple[str, str]:
    name, equals, kind = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected NAME=KIND")
    return name, kind


def main() -> None:
    if sys.argv[1:2] not in ([], ["-h"], ["--help"], ["analyze"], ["detect"], ["evaluate"], ["train"]):
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sitemonitor.settings")
        from django.core.management import execute_from_command_line

        return execute_from_command_line(sys.argv)
    args = build_parser().parse_args()
    try:
        importlib.import_module(f"{__name__}.{args.command}").run(args)
    except BadInput as error:
        sys.exit(f"sitemonitor: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
