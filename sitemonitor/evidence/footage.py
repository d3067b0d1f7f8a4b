"""Which parts of which files show a period."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from recognition.errors import BadInput
from recognition.io.video.held import Stretch
from recognition.io.video.reader import Playback
from sitemonitor.cameras.models import Camera, Recording, Segment
from sitemonitor.core import storage
from sitemonitor.core.periods import ALWAYS, Period, hull, union
from sitemonitor.evidence.models import Album
from sitemonitor.sites.models import Machine, Site
from sitemonitor.sites.schedule import Schedule
from sitemonitor.timeline import queries
from sitemonitor.timeline.models.derived import Observed

# A page plays longer evidence as parts of about this length, so that the first is soon ready.
PART_S = 15.0
SHORTEST_PART_S = 0.5
REMOVED = "its video has been removed"


@dataclass(frozen=True)
class Part:
    recording: Recording
    period: Period
    # Set where the video is gone and stills stand in for it.
    album: Album | None = None


@contextmanager
def opened(recording: Recording) -> Iterator[Playback]:
    """A recording's whole video, as it was filmed: masks and stored places fit it until it is turned."""
    if recording.footage_removed_at:
        raise BadInput(REMOVED)
    with showing(recording, ALWAYS) as (video, _):
        yield video


@contextmanager
def showing(recording: Recording, period: Period) -> Iterator[tuple[Playback, float]]:
    """A video that holds a period of a recording, and the epoch time at which that video begins."""
    segments = list(_segments(recording, period))
    if not segments and not recording.file:
        raise BadInput(REMOVED)
    try:
        if segments:
            file = storage.joined([(segment.file, segment.size) for segment in segments])
            zero_s = segments[0].period.start_s
        else:
            file = storage.opened(recording.file)
            zero_s = recording.period.start_s
        with file:
            held = [Stretch(span.start_s - zero_s, span.end_s - zero_s) for one in segments for span in one.thinned]
            yield Playback(file, recording.video_track, held=tuple(held)), zero_s
    except storage.Missing as error:
        raise BadInput("its video is missing from the storage") from error


def _segments(recording: Recording, period: Period) -> QuerySet[Segment]:
    return recording.segments.filter(end__gt=period.start, start__lt=period.end)


def kept(recording: Recording, period: Period = ALWAYS) -> list[Period]:
    """The stretches of a period that a recording has video of."""
    if recording.live:
        spans = union(Period.of(*span) for span in _segments(recording, period).values_list("start", "end"))
    else:
        spans = [recording.period] if recording.file else []
    return [span.clipped(period) for span in spans]


def thinned(parts: Sequence[Part]) -> list[Period]:
    """The stretches of some parts in which nothing moved, and only an occasional picture is left."""
    live = [part for part in parts if part.recording.live]
    if not live:
        return []
    whole = hull(part.period for part in live)
    segments = Segment.objects.filter(recording__in={part.recording for part in live}).exclude(held_s=[])
    held = union(span for one in segments.filter(end__gt=whole.start, start__lt=whole.end) for span in one.thinned)
    return [span for shown in union(part.period for part in live) for span in shown.within(held)]


def _recordings(camera: Camera, period: Period) -> QuerySet[Recording]:
    rows = camera.recordings.filter(Recording.in_use(), end__gt=period.start, start__lt=period.end)
    return rows.defer("checkpoint").order_by("pk")


def was_removed(camera: Camera | None, period: Period) -> bool:
    """Whether footage that some of a period was counted from is gone."""
    if camera is None:
        return False
    parts = parts_of(camera, period)
    removed = _recordings(camera, period).exclude(footage_removed_at=None)
    return bool(_not_yet_shown([recording.period.clipped(period) for recording in removed], parts))


def filmed(rows: Sequence[Observed]) -> list[Observed]:
    """Those of a few cycles, loads or stops of which there is video, or stills that were kept of it."""
    seen = [row for row in rows if row.camera_id]
    if not seen:
        return []
    during = Q(*(Q(camera=row.camera_id, end__gt=row.start, start__lt=row.end) for row in seen), _connector=Q.OR)
    is_kept = Recording.with_video() | Q(album__isnull=False)
    spans = list(Recording.objects.filter(during, is_kept).values_list("camera", "start", "end"))
    return [
        row
        for row in seen
        if any(camera_id == row.camera_id and start < row.end and row.start < end for camera_id, start, end in spans)
    ]


def parts_of(camera: Camera, period: Period) -> list[Part]:
    """The camera's recordings of a period, in order, with each moment once."""
    parts: list[Part] = []
    for recording in _recordings(camera, period):
        parts += [Part(recording, span) for span in _not_yet_shown(kept(recording, period), parts)]
    return sorted(parts, key=lambda part: part.period)


def evidence_of(camera: Camera, period: Period) -> list[Part]:
    """The camera's video of a period, and stills where that is gone."""
    parts = parts_of(camera, period)
    albums = Album.objects.filter(recording__in=_recordings(camera, period)).select_related("recording__camera__site")
    for album in albums.order_by("pk"):
        parts += [Part(album.recording, span, album) for span in _not_yet_shown(album.shown(period), parts)]
    return sorted(parts, key=lambda part: part.period)


def _not_yet_shown(spans: list[Period], parts: list[Part]) -> list[Period]:
    shown = [part.period for part in parts]
    return [rest for span in spans for rest in span.without(shown) if rest.seconds >= SHORTEST_PART_S]


def playlist(camera: Camera, period: Period) -> list[Part]:
    """The evidence of a period, cut into parts of about `PART_S`."""
    parts = []
    for whole in evidence_of(camera, period):
        span = whole.period
        count = math.ceil(span.seconds / PART_S)
        cuts = (round(span.start_s + span.seconds * n / count, 3) for n in range(1, count))
        parts += [Part(whole.recording, piece, whole.album) for piece in span.cut(cuts)]
    return parts


def cameras_on(site: Site, machine: Machine, period: Period) -> list[Camera]:
    """The site's cameras that filmed a machine in a period. Those that it was counted from come first."""
    spans = queries.states(Schedule(site), [machine], period)[machine]
    counted_from = {span.camera_id for span in spans if span.camera_id}
    cameras = {*machine.cameras.filter(site=site), *site.cameras.filter(pk__in=counted_from)}
    filming = [camera for camera in cameras if parts_of(camera, period) or was_removed(camera, period)]
    return sorted(filming, key=lambda camera: (camera.pk not in counted_from, camera.pk))
