"""A video to signals, piece by piece, in constant memory, with a checkpoint after each piece."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from recognition.errors import BadInput
from recognition.signals import Signals
from recognition.video.pictures import Polygon, shrink
from recognition.video.reader import NO_PICTURE, Frame, open_video
from recognition.video.sampling import ahead, samples
from recognition.video.sightings import Eyes
from recognition.video.view import clock
from recognition.video.watcher import Watcher

PIECE_S = 30


@dataclass(frozen=True)
class Piece:
    until_s: float
    tracks: dict[int, Signals]  # a newly confirmed track's samples may reach back before this piece
    checkpoint: str
    warnings: list[str]  # on the last piece
    last: bool


def watch(
    path: Path | str, checkpoint: str | None = None, ignore: Sequence[Polygon] = (), eyes: Eyes | None = None
) -> Iterator[Piece]:
    """Going on from a piece's checkpoint gives exactly the pieces that would have followed it."""
    watcher = Watcher.restore(checkpoint) if checkpoint else Watcher()
    # Start a little early: the frame at the checkpoint is needed again, to compare the next one with.
    with open_video(path) as video, closing(ahead(samples(video, max(0, (watcher.time or 0) - 1)))) as frames:
        yield from pieces(watcher, frames, eyes or Eyes.load(), ignore)
        cut = f"The file is cut off: it ends at {clock(video.end_s)} of {clock(video.stated_duration_s or 0)}."
        yield last_piece(watcher, video.end_s, [cut] * video.cut_off)


def pieces(watcher: Watcher, frames: Iterable[Frame], eyes: Eyes, ignore: Sequence[Polygon] = ()) -> Iterator[Piece]:
    before, due_s = None, (watcher.time or 0) + PIECE_S
    for frame in frames:
        if before and before.picture.shape != frame.picture.shape:  # tracks are in the pixels of the first size
            frame = replace(frame, picture=shrink(frame.picture, (before.picture.shape[1], before.picture.shape[0])))
        if watcher.time is None or frame.time > watcher.time:
            watcher.see(eyes, frame, before, ignore)
        before = frame
        if frame.time >= due_s:
            due_s = frame.time + PIECE_S
            yield Piece(frame.time, watcher.hand_over(), watcher.checkpoint(), [], last=False)


def last_piece(watcher: Watcher, end_s: float, warnings: Sequence[str] = ()) -> Piece:
    if watcher.time is None:
        raise BadInput(NO_PICTURE)
    watcher.faults.note_usable(end_s)
    return Piece(end_s, watcher.hand_over(), watcher.checkpoint(), [*warnings, *watcher.faults.advice()], last=True)
