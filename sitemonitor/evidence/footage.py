"""Which parts of which files show a period."""

import math
from dataclasses import dataclass

from sitemonitor.models import Camera, Machine, Recording
from sitemonitor.periods import Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import queries

# A page plays longer evidence as parts of about this length, so that the first is soon ready.
PART_S = 45.0
SHORTEST_PART_S = 0.5


@dataclass(frozen=True)
class Part:
    recording: Recording
    period: Period


def parts_of(camera: Camera, period: Period) -> list[Part]:
    """The camera's recordings of a period, in order, with each moment once."""
    parts: list[Part] = []
    readable = camera.recordings.filter(Recording.in_use())
    for recording in readable.filter(end__gt=period.start, start__lt=period.end).order_by("pk"):
        new = recording.period.clipped(period).without(part.period for part in parts)
        parts += [Part(recording, span) for span in new if span.seconds >= SHORTEST_PART_S]
    return sorted(parts, key=lambda part: part.period)


def playlist(camera: Camera, period: Period) -> list[Part]:
    parts = []
    for whole in parts_of(camera, period):
        span, count = whole.period, math.ceil(whole.period.seconds / PART_S)
        cuts = (round(span.start_s + span.seconds * n / count, 3) for n in range(1, count))
        parts += [Part(whole.recording, piece) for piece in span.cut(cuts)]
    return parts


def cameras_on(machine: Machine, period: Period) -> list[Camera]:
    """Those with footage of the period: first the one that the machine's timeline was read from."""
    read_from = [camera_id for *_, camera_id in queries.states(Schedule(machine.site), [machine], period)[machine]]
    cameras = {*machine.cameras.all(), *machine.site.cameras.filter(pk__in=set(filter(None, read_from)))}
    return sorted(
        (c for c in cameras if parts_of(c, period)), key=lambda camera: (camera.pk not in read_from, camera.pk)
    )
