"""A video to signals, piece by piece, in constant memory, with a checkpoint after each piece."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path

import cv2
import numpy as np

from recognition.errors import BadInput
from recognition.signals import BOX, JOINTS, MAX_GAP_S, MOVED, POINTS, Signals
from recognition.video.motion import ANCHOR_S, Anchor, paint
from recognition.video.pictures import Polygon
from recognition.video.pose import Sighting
from recognition.video.reader import Frame, Video, open_video
from recognition.video.sampling import ahead, samples
from recognition.video.sightings import Eyes, belief
from recognition.video.tracker import Track, Tracker
from recognition.video.trucks import Visit, Yard

PIECE_S = 30
DARK_SPREAD = 2.5  # grey levels between the dimmest and brightest twentieth of the picture
MAX_WARNED_SPANS = 5


@dataclass(frozen=True)
class Piece:
    until_s: float
    tracks: dict[int, Signals]  # a newly confirmed track's samples may reach back before this piece
    checkpoint: str
    warnings: list[str]
    last: bool


@dataclass
class Watcher:
    """Turns frames into samples. Its whole memory is this object and the frame before."""

    time: float | None = None
    tracker: Tracker = field(default_factory=Tracker)
    yard: Yard = field(default_factory=Yard)
    blind: list[list[float]] = field(default_factory=list)  # the first few stretches with no usable picture
    usable_s: float = 0

    @classmethod
    def restore(cls, checkpoint: str) -> "Watcher":
        state = json.loads(checkpoint)
        tracker = Tracker(
            [Track(**t | {"anchor": t["anchor"] and Anchor(**t["anchor"])}) for t in state["tracker"]["tracks"]],
            state["tracker"]["confirmed"],
        )
        yard = Yard([Visit(**v) for v in state["yard"]["visits"]], state["yard"]["looked_s"])
        return cls(**state | {"tracker": tracker, "yard": yard})

    def see(self, eyes: Eyes, frame: Frame, before: Frame | None, ignore: Sequence[Polygon]) -> None:
        self.time, picture = frame.time, frame.picture
        if _dark(picture) or (before and _frozen(before, frame)):
            return
        self.note_usable(frame.time)
        excavators, trucks = eyes.look(picture)
        self.yard.update(frame.time, trucks)
        excavators = [s for s in excavators if not _within(s.body / picture.shape[1::-1], ignore)]
        for track, sighting in self.tracker.match(
            frame.time, excavators, lambda box: eyes.look_at(picture, box), lambda s: paint(picture, s)
        ):
            track.held.append(self._sample(track, sighting, frame))
            self.tracker.follow(track, frame.time, sighting, paint(picture, sighting))

    def note_usable(self, time: float) -> None:
        if time - self.usable_s > MAX_GAP_S and len(self.blind) <= MAX_WARNED_SPANS:
            self.blind.append([self.usable_s, time])
        self.usable_s = time

    def hand_over(self, until_s: float, warnings: Sequence[str] = (), last: bool = False) -> Piece:
        tracks = {}
        for track in self.tracker.tracks:
            if track.number is not None and track.held:
                tracks[track.number], track.held = Signals.from_rows(track.held), []
        return Piece(until_s, tracks, json.dumps(asdict(self)), list(warnings), last)

    def _sample(self, track: Track, sighting: Sighting, frame: Frame) -> dict[str, float]:
        size = frame.picture.shape[1::-1]
        values = [*(sighting.box / (size * 2)), *(sighting.points / size).flat, *sighting.joints]
        anchor = track.anchor if frame.time - track.seen_s <= MAX_GAP_S else None
        motion = anchor.motion(frame.picture, sighting) if anchor else math.nan
        if anchor is None or motion > MOVED or frame.time - anchor.time > ANCHOR_S:
            track.anchor = Anchor.take(frame.time, frame.picture, sighting)
        return dict(zip(BOX + POINTS + JOINTS, map(float, values), strict=True)) | {
            "time": frame.time,
            "score": belief(sighting),
            "motion": motion,
            "truck_s": self.yard.standing_s(frame.time, sighting),
        }


def watch(
    path: Path | str, checkpoint: str | None = None, ignore: Sequence[Polygon] = (), eyes: Eyes | None = None
) -> Iterator[Piece]:
    """Going on from a piece's checkpoint gives exactly the pieces that would have followed it."""
    watcher = Watcher.restore(checkpoint) if checkpoint else Watcher()
    before, due_s = None, (watcher.time or 0) + PIECE_S
    # Start a little early: the frame at the checkpoint is needed again, to compare the next one with.
    with open_video(path) as video, closing(ahead(samples(video, max(0, (watcher.time or 0) - 1)))) as frames:
        eyes = eyes or Eyes.load()
        for frame in frames:
            if before and before.picture.shape != frame.picture.shape:
                frame = Frame(frame.time, cv2.resize(frame.picture, before.picture.shape[1::-1]), frame.key)
            if watcher.time is None or frame.time > watcher.time:
                watcher.see(eyes, frame, before, ignore)
            before = frame
            if frame.time >= due_s:
                due_s = frame.time + PIECE_S
                yield watcher.hand_over(frame.time)
        if watcher.time is None:
            raise BadInput("the video is damaged: no picture can be decoded")
        watcher.note_usable(video.end_s)
        yield watcher.hand_over(video.end_s, _warnings(video, watcher.blind), last=True)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def _warnings(video: Video, blind: list[list[float]]) -> list[str]:
    warnings = []
    if video.stated_duration_s and video.cut_off:
        warnings.append(f"The file is cut off: it ends at {clock(video.end_s)} of {clock(video.stated_duration_s)}.")
    if blind:
        spans = [f"{clock(start)} to {clock(end)}" for start, end in blind[:MAX_WARNED_SPANS]]
        more = " and later" if len(blind) > MAX_WARNED_SPANS else ""
        warnings.append(
            f"The picture is dark, frozen, damaged or missing from {', '.join(spans)}{more}. That time is unseen."
        )
    return warnings


def _dark(picture: np.ndarray) -> bool:
    step = max(1, min(picture.shape[:2]) // 40)
    low, high = np.percentile(picture[::step, ::step, 1], [5, 95])
    return bool(high - low < DARK_SPREAD)


def _frozen(before: Frame, frame: Frame) -> bool:
    """Nothing at all changed, not even noise or a clock. Only key frames tell: others may repeat a still scene."""
    return before.key and frame.key and cv2.norm(before.picture, frame.picture, cv2.NORM_INF) <= 2


def _within(point: np.ndarray, polygons: Sequence[Polygon]) -> bool:
    return any(cv2.pointPolygonTest(np.array(polygon, np.float32), point.tolist(), False) >= 0 for polygon in polygons)
