"""The footage of a machine that can be watched, whatever was counted in it, and the times that were counted."""

import heapq
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from django.db.models import QuerySet

from sitemonitor.audits.scoring import DUMPS, Event
from sitemonitor.audits.slots import Piece
from sitemonitor.cameras.layout import Layout
from sitemonitor.cameras.models import Camera, Recording
from sitemonitor.core.periods import MINUTE, Period, edges, union
from sitemonitor.evidence import footage
from sitemonitor.sites.models import Machine, Site
from sitemonitor.sites.schedule import Schedule
from sitemonitor.timeline import queries
from sitemonitor.timeline.models import Cycle

# A live camera's latest dumps are not decoded yet.
UNSETTLED_S = MINUTE
# A camera that had the better view for less than this is not worth a window of its own.
LEAST_BETTER_VIEW_S = MINUTE


def pieces(schedule: Schedule, machine: Machine, period: Period, shifts_only: bool = False) -> list[Piece]:
    """The footage of the site's cameras on a machine, in order and with each moment once."""
    wanted = machine.periods_on(schedule.site, period)
    if shifts_only:
        wanted = [shift for stay in wanted for shift in schedule.scheduled(stay)]
    found: list[Piece] = []
    for camera in schedule.site.cameras.order_by("pk"):
        if pointed := _pointed_at(camera, machine, period):
            found += _cut_to(_cut_to(_kept(camera, period), pointed), wanted)
    if len({piece.camera_id for piece in found}) > 1:
        found = [*_better_views(schedule, machine, period, found), *found]
    return [piece for piece in _each_moment_once(found) if piece.period.seconds >= footage.SHORTEST_PART_S]


def counted(site: Site, machine: Machine, period: Period, event: Event) -> QuerySet:
    """The times of the machine's counted dumps, or of the ends of its loads."""
    if event == DUMPS:
        cycles = queries.cycles(site, [machine], period).filter(kind=Cycle.Kind.COUNTED)
        return cycles.values_list("dump_at", flat=True)
    return queries.loads(site, [machine], period).values_list("end", flat=True)


def counted_times(site: Site, machine: Machine, period: Period, event: Event) -> np.ndarray:
    """The same in epoch seconds, and in order."""
    return np.sort([moment.timestamp() for moment in counted(site, machine, period, event)])


def _pointed_at(camera: Camera, machine: Machine, period: Period) -> list[Period]:
    """When the camera was set up for the machine, or tracked it. So time in which it was never found is included."""
    tracks = machine.tracks.filter(recording__camera=camera, complete=True, end__gt=period.start, start__lt=period.end)
    tracked = [Period.of(*span) for span in tracks.values_list("start", "end")]
    areas = [*camera.zones.filter(machine=machine), *camera.former_areas.filter(machine=machine)]
    layout = Layout(camera)

    def is_set_up(part: Period) -> bool:
        listed = layout.machines(part.start)
        has_area = any(area.holds_at(part.start) for area in areas)
        # A camera with no machines of its own has those that people name in its pictures.
        return machine.pk in listed or has_area or (bool(tracked) and not listed)

    in_service = [part for part in period.cut(layout.changes()) if layout.is_in_service(machine.pk, part.start)]
    return union([*filter(is_set_up, in_service), *tracked])


def _kept(camera: Camera, period: Period) -> Iterator[Piece]:
    """The camera's video of a period. The first uploaded comes first, since clips show that where two overlap."""
    recordings = camera.recordings.filter(Recording.in_use(), end__gt=period.start, start__lt=period.end)
    settled = period.clipped(Period(period.start_s, time.time() - UNSETTLED_S))
    for recording in recordings.filter(Recording.with_video()).defer("checkpoint").order_by("pk"):
        for span in footage.kept(recording, settled if recording.live else period):
            yield Piece(span, camera.pk, recording.pk)


def _better_views(schedule: Schedule, machine: Machine, period: Period, found: list[Piece]) -> Iterator[Piece]:
    """The parts of the pieces in which their own camera is the one that shows the machine on its timeline."""
    spans = queries.states(schedule, [machine], period)[machine]
    for camera_id in sorted({piece.camera_id for piece in found}):
        shown = union(span.period for span in spans if span.camera_id == camera_id)
        own = (piece for piece in found if piece.camera_id == camera_id)
        yield from _cut_to(own, [span for span in shown if span.seconds >= LEAST_BETTER_VIEW_S])


def _cut_to(found: Iterator[Piece], spans: Sequence[Period]) -> Iterator[Piece]:
    """The parts of the pieces that lie in the spans, which must be in order and apart."""
    for piece in found:
        index = bisect_right(spans, piece.period.start_s, key=lambda span: span.end_s)
        while index < len(spans) and spans[index].start_s < piece.period.end_s:
            yield replace(piece, period=piece.period.clipped(spans[index]))
            index += 1


def _each_moment_once(ranked: Sequence[Piece]) -> list[Piece]:
    """Gives each moment to the first of the pieces that holds it."""
    waiting = sorted(range(len(ranked)), key=lambda rank: ranked[rank].period.start_s, reverse=True)
    begun: list[int] = []
    tiles: list[Piece] = []
    for start_s, end_s in pairwise(sorted(set(edges(piece.period for piece in ranked)))):
        while waiting and ranked[waiting[-1]].period.start_s <= start_s:
            heapq.heappush(begun, waiting.pop())
        while begun and ranked[begun[0]].period.end_s <= start_s:
            heapq.heappop(begun)
        if not begun:
            continue
        piece = ranked[begun[0]]
        goes_on = tiles and tiles[-1].recording_id == piece.recording_id and tiles[-1].period.end_s == start_s
        tile_start_s = tiles.pop().period.start_s if goes_on else start_s
        tiles.append(replace(piece, period=Period(tile_start_s, end_s)))
    return tiles
