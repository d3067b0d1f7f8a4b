"""Times `sitemonitor analyze` against ultralytics tracking and against decoding alone, as whole processes.

    python benchmarks/speed.py [VIDEO] [--seconds 480]

The video (by default a rendered one, of a machine that works nearly throughout) is first re-encoded as a
site recorder would write it. Needs ffmpeg and the train extra.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from recognition.simulation.scenes import demo_scene

RECORDER = (
    "-vf scale=1920:1080,fps=25,noise=alls=3:allf=t -c:v libx264 -preset veryfast -bf 0 -g 50 -sc_threshold 0 -b:v 4M"
)
PEER = """
import sys
from ultralytics import YOLO
for _ in YOLO("yolo11n.yaml").track(sys.argv[1], stream=True, vid_stride=50, tracker="bytetrack.yaml", verbose=False):
    pass
"""


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    quiet = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(folder)}
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | quiet, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", type=Path)
    parser.add_argument("--seconds", type=int, default=480)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, file = args.video or folder / "rendered.mp4", str(folder / "recorder.mp4")
        if not args.video:
            demo_scene(args.seconds).write(source)
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", source, "-t", str(args.seconds), *RECORDER.split(), file], check=True
        )
        commands = {
            "sitemonitor analyze": [str(Path(sys.executable).with_name("sitemonitor")), "analyze", file, "--json"],
            "ultralytics tracking": [sys.executable, "-c", PEER, file],
            "ffmpeg, decoding only": ["ffmpeg", "-v", "error", "-i", file, "-f", "null", "-"],
        }
        best = {label: min(measure(command, folder) for _ in range(2)) for label, command in commands.items()}
    for label, (seconds, megabytes) in best.items():
        print(f"{label:22} {seconds:6.1f} s {seconds / best['sitemonitor analyze'][0]:5.1f}x {megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
