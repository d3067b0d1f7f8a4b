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
    analyze.add_argument(
        "--method", choices=["rhythm", "paper"], default="rhythm", help="paper: the published fixed 2-6 s window"
    )
    analyze.add_argument("--annotate", type=Path, metavar="OUT.mp4", help="also write the video with its overlay")

    detect = commands.add_parser("detect", help="find excavators and trucks in images")
    detect.add_argument("images", type=Path, nargs="+", metavar="IMAGE")

    for command in (analyze, detect):
        command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument(
            "--model",
            type=Path,
            action="append",
            default=[],
            metavar="PATH",
            help="a detector or pose model in place of the shipped one",
        )

    train = commands.add_parser("train", help="train a model (needs the train extra)")
    train.add_argument("method", choices=["detector", "pose", "rhythm"])
    train.add_argument(
        "data", type=Path, nargs="*", metavar="DATA", help="folders with images/, labels/ and classes.txt"
    )
    train.add_argument("--out", type=Path, required=True, metavar="PATH", help="the ONNX file to write")
    train.add_argument("--minutes", type=float, default=60, help="how long to train (default: 60)")
    return parser


def main() -> None:
    if sys.argv[1:2] not in ([], ["-h"], ["--help"], ["analyze"], ["detect"], ["train"]):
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
