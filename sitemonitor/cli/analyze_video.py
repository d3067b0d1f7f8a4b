from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from recognition.analysis import Analysis, gather
from recognition.cycles.rules import Rules
from recognition.errors import BadInput, check_writable, naming
from recognition.reports import as_rows
from recognition.signals import Signals
from recognition.video.overlay import write_clip
from recognition.video.reader import NeedsRate, open_video
from recognition.video.sightings import Eyes
from recognition.video.watch import watch
from sitemonitor.cli import summary
from sitemonitor.cli.models import by_job


def run(args: Namespace) -> None:
    others, two_stream = by_job(args.model, "two-stream") if args.points else (args.model, None)
    eyes = Eyes.load(others, dict(args.classes))
    if args.annotate:
        _check_target(args.annotate, args.file)
    duration_s = _duration_s(args)
    from_points = _with_points(args, two_stream) if args.points else {"warnings": []}
    with naming(args.file):
        with _bar("Analysing", duration_s) as progress:
            pieces = watch(args.file, eyes=eyes, fps=args.fps)
            analysis = gather(pieces, Rules(method=args.method), progress, keep_signals=bool(args.annotate))
        warnings = {"warnings": analysis.warnings + from_points["warnings"], "models": eyes.fingerprints}
        summary.show(args, analysis.as_json() | from_points | warnings)
        if args.annotate:
            _annotate(args, analysis)


def _duration_s(args: Namespace) -> float | None:
    with naming(args.file):
        try:
            with open_video(args.file, args.fps) as video:
                return video.stated_duration_s
        except NeedsRate as error:
            raise BadInput(f"{error} with --fps") from None


def _with_points(args: Namespace, model: Path | None) -> dict[str, Any]:
    from recognition.lidar.recognizer import load_model, recognize  # a plain video needs no laspy
    from recognition.lidar.sequence import open_sequence

    load_model(model)
    with naming(args.points), open_sequence(args.points) as sequence, _bar("Two streams", 100, "%") as progress:
        found = recognize(
            args.file, sequence, args.offset, model, fps=args.fps, progress=lambda done: progress(100 * done)
        )
    return {
        "activities": as_rows(found.activities, "activity", "start_s", "end_s"),
        "pairing": asdict(found.pairing),
        "warnings": [*found.pairing.warnings, *filter(None, [found.note])],
    }


def _check_target(out: Path, source: Path) -> None:
    if out.exists() and source.exists() and out.samefile(source):
        raise BadInput(f"{out}: the annotated video would overwrite the original")
    check_writable(out)


def _annotate(args: Namespace, analysis: Analysis) -> None:
    machines = {f"Excavator {n}": machine for n, machine in enumerate(analysis.machines, 1)}
    tracks = {label: Signals.join(machine.kept) for label, machine in machines.items()}
    dumps = {label: [cycle.dump_s for cycle in machine.decoder.work.cycles] for label, machine in machines.items()}
    with _bar("Drawing", analysis.duration_s) as progress:
        write_clip(args.file, args.annotate, tracks, dumps, progress=progress, fps=args.fps)


@contextmanager
def _bar(title: str, total: float | None, unit: str = "s") -> Iterator[Callable[[float], object]]:
    with tqdm(desc=title, total=round(total or 0), unit=unit, leave=False, disable=None) as bar:
        yield lambda done: bar.update(min(round(done), bar.total or round(done)) - bar.n)
