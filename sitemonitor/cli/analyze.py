import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from recognition.analysis import Analysis, gather
from recognition.cycles.loads import group_loads
from recognition.cycles.results import Work
from recognition.cycles.rules import Rules
from recognition.errors import BadInput, check_writable, naming
from recognition.signals import Signals
from recognition.video.overlay import write_clip
from recognition.video.reader import open_video
from recognition.video.sightings import Eyes
from recognition.video.view import clock
from recognition.video.watch import watch


def run(args: Namespace) -> None:
    eyes = Eyes.load(args.model, dict(args.classes))
    if args.annotate:
        _check_target(args.annotate, args.file)
    with naming(args.file):
        with open_video(args.file) as video:
            duration_s = video.stated_duration_s
        with _bar("Analysing", duration_s) as progress:
            analysis = gather(
                watch(args.file, eyes=eyes), Rules(method=args.method), progress, keep_signals=bool(args.annotate)
            )
        for warning in analysis.warnings if args.json else []:
            print(f"{args.file}: {warning}", file=sys.stderr)
        print(
            json.dumps(analysis.as_json() | {"models": eyes.fingerprints})
            if args.json
            else _summary(args.file, analysis)
        )
        if args.annotate:
            _annotate(args.file, args.annotate, analysis)


def _check_target(out: Path, source: Path) -> None:
    if out.exists() and source.exists() and out.samefile(source):
        raise BadInput(f"{out}: the annotated video would overwrite the original")
    check_writable(out)


def _annotate(source: Path, out: Path, analysis: Analysis) -> None:
    machines = {f"Excavator {n}": machine for n, machine in enumerate(analysis.machines, 1)}
    tracks = {label: Signals.join(machine.kept) for label, machine in machines.items()}
    dumps = {label: [cycle.dump_s for cycle in machine.decoder.work.cycles] for label, machine in machines.items()}
    with _bar("Drawing", analysis.duration_s) as progress:
        write_clip(source, out, tracks, dumps, progress=progress)


@contextmanager
def _bar(title: str, total_s: float | None) -> Iterator[Callable[[float], object]]:
    with tqdm(desc=title, total=round(total_s or 0), unit="s", leave=False, disable=None) as bar:
        yield lambda time: bar.update(min(round(time), bar.total or round(time)) - bar.n)


def _summary(file: Path, analysis: Analysis) -> str:
    lines = [f"{file.name}, {clock(analysis.duration_s)} long", *analysis.warnings]
    for n, machine in enumerate(analysis.machines, 1):
        x1, y1, x2, y2 = machine.box
        lines += ["", f"Excavator {n}, {(x1 + x2) / 2:.0%} from the left and {(y1 + y2) / 2:.0%} from the top"]
        lines += [f"  {name:<9} {value}" for name, value in _figures(machine.decoder.work)]
    return "\n".join(lines)


def _figures(work: Work) -> Iterator[tuple[str, object]]:
    loads = group_loads(work.cycles)
    yield "cycles", len(work.cycles)
    yield "abnormal", len(work.abnormal)
    yield "loads", f"{len(loads)}, with {sum(load.passes for load in loads)} passes" if loads else 0
    for state in ("working", "idle", "unseen"):
        yield state, clock(sum(s.end_s - s.start_s for s in work.states if s.state == state))
