"""One timeline from several cameras: each moment goes to the camera, of those that see it, that was added first."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

from recognition.cycles import results
from sitemonitor.models import Cycle, Source, State
from sitemonitor.periods import Period, union

# Two cameras' dumps this close are one dump; no excavator fills and empties a bucket in less.
SAME_DUMP_S = 6.0
# A camera that saw this much before and after a moment would have counted a dump there.
CLEAR_VIEW_S = (30.0, 10.0)


@dataclass(frozen=True)
class Found:
    cycle: results.Cycle
    camera_id: int | None
    kind: str = Cycle.Kind.COUNTED
    source: str = Source.CAMERA
    reviewed: bool = False
    # What the decoder took it for, whatever a person has made of it since.
    found_abnormal: bool = False

    @property
    def at(self) -> float:
        return self.cycle.dump_s


@dataclass(frozen=True, order=True)
class Stretch:
    period: Period
    state: str
    camera_id: int


@dataclass
class Timeline:
    found: list[Found] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)

    def during(self, period: Period) -> list[Stretch]:
        first = bisect_right(self.stretches, period.start_s, key=lambda stretch: stretch.period.end_s)
        return self.stretches[first : bisect_left(self.stretches, period.end_s, key=lambda s: s.period.start_s)]

    def unseen(self, period: Period) -> list[Period]:
        return period.without(stretch.period for stretch in self.during(period))

    def camera_at(self, epoch_s: float) -> int | None:
        return next((stretch.camera_id for stretch in self.during(Period(epoch_s, epoch_s + 0.001))), None)

    def spells(self, state: str) -> list[Period]:
        return union(stretch.period for stretch in self.stretches if stretch.state == state)

    def counted(self) -> list[Found]:
        return [one for one in self.found if one.kind == Cycle.Kind.COUNTED]


def merge(works: Iterable[tuple[int, results.Work]]) -> Timeline:
    """Takes each camera's id with its work, in any number of pieces."""
    cameras: dict[int, list[results.Work]] = {}
    for camera_id, work in works:
        cameras.setdefault(camera_id, []).append(work)
    timeline = Timeline()
    for camera_id, pieces in sorted(cameras.items()):
        found = [one for work in pieces for one in found_in(work, camera_id) if _is_news(one, timeline)]
        stretches = [
            Stretch(part, state, camera_id)
            for state in (State.Name.WORKING, State.Name.IDLE, State.Name.OFF)
            for spell in _spells(pieces, state)
            for part in timeline.unseen(spell)
        ]
        timeline = Timeline(
            sorted(timeline.found + found, key=lambda one: one.at), sorted(timeline.stretches + stretches)
        )
    return timeline


def found_in(work: results.Work, camera_id: int) -> list[Found]:
    abnormal = [results.Cycle(span.start_s, span.end_s, dump_s=span.end_s) for span in work.abnormal]
    return [Found(cycle, camera_id) for cycle in work.cycles] + [
        Found(cycle, camera_id, Cycle.Kind.ABNORMAL, found_abnormal=True) for cycle in abnormal
    ]


def _spells(pieces: list[results.Work], state: str) -> list[Period]:
    spans = (Period(round(s.start_s, 3), round(s.end_s, 3)) for work in pieces for s in work.states if s.state == state)
    return union(span for span in spans if span.seconds)


def _is_news(one: Found, timeline: Timeline) -> bool:
    before_s, after_s = CLEAR_VIEW_S
    if not timeline.unseen(Period(one.at - before_s, one.at + after_s)):
        return False
    return not any(other.kind == one.kind and abs(other.at - one.at) <= SAME_DUMP_S for other in timeline.found)
