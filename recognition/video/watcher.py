"""Turns frames, from wherever they come, into each track's samples."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import cv2
import numpy as np

from recognition.signals import BOX, JOINTS, MAX_GAP_S, MOVED, POINTS, Signals
from recognition.video.detector import is_small
from recognition.video.motion import ANCHOR_S, Anchor, paint
from recognition.video.pictures import Polygon, brighten
from recognition.video.pose import Sighting
from recognition.video.reader import Frame
from recognition.video.sightings import Eyes, belief
from recognition.video.tracker import Track, Tracker
from recognition.video.trucks import Visit, Yard
from recognition.video.view import FAR_PX, Faults, usable

CLOSE_LOOK_S = 20  # how often to search for far machines; between times the pose model follows them


@dataclass
class Watcher:
    """Its whole memory is this object and the frame before."""

    time: float | None = None
    close_look_s: float = -math.inf
    tracker: Tracker = field(default_factory=Tracker)
    yard: Yard = field(default_factory=Yard)
    faults: Faults = field(default_factory=Faults)

    def checkpoint(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def restore(cls, checkpoint: str) -> "Watcher":
        state = json.loads(checkpoint)
        tracks = [Track(**t | {"anchor": t["anchor"] and Anchor(**t["anchor"])}) for t in state["tracker"]["tracks"]]
        tracker = Tracker(tracks, state["tracker"]["confirmed"])
        yard = Yard([Visit(**v) for v in state["yard"]["visits"]], state["yard"]["looked_s"])
        return cls(state["time"], state["close_look_s"], tracker, yard, Faults(**state["faults"]))

    def see(self, eyes: Eyes, frame: Frame, before: Frame | None, ignore: Sequence[Polygon] = ()) -> None:
        self.time = time = frame.time
        if not usable(frame, before):
            return
        self.faults.note_usable(time)
        picture = brighten(frame.picture)
        excavators, trucks = eyes.look(picture, self._close_look_due(frame))
        self.yard.update(time, picture, trucks, excavators)
        excavators = [s for s in excavators if not _within(s.body / picture.shape[1::-1], ignore)]
        pairs = self.tracker.match(
            time, excavators, lambda box: eyes.look_at(picture, box), lambda s: paint(picture, s)
        )
        for track, sighting in pairs:
            track.held.append(self._sample(track, sighting, replace(frame, picture=picture)))
            self.tracker.follow(track, time, sighting, paint(picture, sighting))

    def hand_over(self) -> dict[int, Signals]:
        """The confirmed tracks' samples since the last call."""
        tracks = {}
        for track in self.tracker.tracks:
            if track.number is not None and track.held:
                tracks[track.number], track.held = Signals.from_rows(track.held), []
        return tracks

    def _close_look_due(self, frame: Frame) -> bool:
        on_trial = (t for t in self.tracker.tracks if t.number is None and len(t.beliefs) < 4)
        if frame.time - self.close_look_s >= CLOSE_LOOK_S or any(
            is_small(np.array(t.box), frame.picture) for t in on_trial
        ):
            self.close_look_s = frame.time
        return self.close_look_s == frame.time

    def _sample(self, track: Track, sighting: Sighting, frame: Frame) -> dict[str, float]:
        size, far = frame.picture.shape[1::-1], track.size < FAR_PX
        if track.number is not None:
            self.faults.note_machine(track.seen_s, frame.time, far)
        anchor = track.anchor if frame.time - track.seen_s <= MAX_GAP_S else None
        motion = anchor.motion(frame.picture, sighting) if anchor else math.nan
        if anchor is None or motion > MOVED or frame.time - anchor.time > ANCHOR_S:
            track.anchor = Anchor.take(frame.time, frame.picture, sighting)
        values = [*(sighting.box / (size * 2)), *(sighting.points / size).flat, *sighting.joints]
        return dict(zip(BOX + POINTS + JOINTS, map(float, values), strict=True)) | {
            "time": frame.time,
            "score": belief(sighting),
            "motion": motion,
            "far": float(far),
            "bending": math.nan if sighting.bending is None else float(sighting.bending),
            "truck_s": self.yard.standing_s(frame.time, sighting),
        }


def _within(point: np.ndarray, polygons: Sequence[Polygon]) -> bool:
    return any(cv2.pointPolygonTest(np.array(polygon, np.float32), point.tolist(), False) >= 0 for polygon in polygons)
