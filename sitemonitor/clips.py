"""Evidence: clips and stills, rendered when first asked for, with the overlay and the camera's privacy masks."""

import hashlib
import math
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponseBase
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from recognition.errors import BadInput
from recognition.signals import Signals
from recognition.video import overlay, reader
from sitemonitor.errors import Conflict
from sitemonitor.models import Camera, Cycle, Machine, Recording, Track, Zone
from sitemonitor.periods import Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import queries

# A page plays longer evidence as parts of about this length, so that the first is soon ready.
PART_S = 45.0
MAX_CLIP_S = 600.0
SHORTEST_PART_S = 0.5
STILL_WIDTH = 1280
# More would leave no processor for the pages or the worker.
_renderers = threading.Semaphore(2)


@dataclass(frozen=True)
class Part:
    recording: Recording
    period: Period


def footage(camera: Camera, period: Period) -> list[Part]:
    """The camera's recordings of a period, in order, with each moment once."""
    parts: list[Part] = []
    readable = camera.recordings.exclude(status__in=[Recording.Status.FAILED, Recording.Status.CANCELLED])
    for recording in readable.filter(end__gt=period.start, start__lt=period.end).order_by("pk"):
        new = recording.period.clipped(period).without(part.period for part in parts)
        parts += [Part(recording, span) for span in new if span.seconds >= SHORTEST_PART_S]
    return sorted(parts, key=lambda part: part.period)


def playlist(camera: Camera, period: Period) -> list[Part]:
    parts = []
    for whole in footage(camera, period):
        span, count = whole.period, math.ceil(whole.period.seconds / PART_S)
        cuts = (round(span.start_s + span.seconds * n / count, 3) for n in range(1, count))
        parts += [Part(whole.recording, piece) for piece in span.cut(cuts)]
    return parts


def cameras_on(machine: Machine, period: Period) -> list[Camera]:
    """Those with footage of the period: first the one that the machine's timeline was read from."""
    read_from = [camera_id for *_, camera_id in queries.states(Schedule(machine.site), [machine], period)[machine]]
    cameras = {*machine.cameras.all(), *machine.site.cameras.filter(pk__in=set(read_from))}
    return sorted(
        (c for c in cameras if footage(c, period)), key=lambda camera: (camera.pk not in read_from, camera.pk)
    )


def around(camera: Camera, period: Period, at_s: float) -> Part:
    """The part of a period that lies in one file with a moment of it."""
    parts = footage(camera, period)
    if not parts:
        raise Http404("This camera has no footage of that time.")
    part = min(parts, key=lambda one: max(one.period.start_s - at_s, at_s - one.period.end_s))
    start_s = max(part.period.start_s, min(at_s - MAX_CLIP_S / 2, part.period.end_s - MAX_CLIP_S))
    return Part(part.recording, part.period.clipped(Period(start_s, start_s + MAX_CLIP_S)))


def clip(part: Part) -> Path:
    recording, origin_s = part.recording, part.recording.period.start_s
    tracks = list(recording.tracks.filter(complete=True).exclude(binding=Track.Binding.IGNORED))
    dumps = {str(track): [at - origin_s for at in _dumps(track, part.period)] for track in tracks}
    masks = recording.camera.polygons(Zone.Kind.MASK)
    span = (part.period.start_s - origin_s, part.period.end_s - origin_s)
    recipe = repr((recording.sha256, span, [(track.pk, str(track)) for track in tracks], dumps, masks))
    path: Path = settings.DATA_DIR / "clips" / f"{hashlib.sha256(recipe.encode()).hexdigest()}.mp4"
    if path.exists():
        return path
    with _renderers, tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        if not path.exists():
            draft = Path(folder) / "clip.mp4"
            signals = _signals(tracks, part.period.widened(PART_S), origin_s)
            try:
                overlay.write_clip(Path(recording.file.path), draft, signals, dumps, *span, masks=masks)
            except BadInput as error:
                raise Conflict(f"{recording}: {error}") from error
            _make_room(path.parent)
            draft.replace(path)
    return path


def _dumps(track: Track, period: Period) -> list[float]:
    """The counted dumps from the file's start, as corrected: the count in the picture is the count on the page."""
    cycles = Cycle.objects.filter(machine=track.machine_id) if track.machine_id else Cycle.objects.filter(track=track)
    counted = cycles.filter(kind=Cycle.Kind.COUNTED, dump_at__range=(track.recording.start, period.end))
    return [at.timestamp() for at in counted.order_by("dump_at").values_list("dump_at", flat=True)]


def _signals(tracks: list[Track], period: Period, origin_s: float) -> dict[str, Signals]:
    return {
        label: Signals.join(track.signals(period) for track in tracks if str(track) == label).shifted(-origin_s)
        for label in map(str, tracks)
    }


def _make_room(folder: Path) -> None:
    kept = 0
    for stat, path in sorted(((p.stat(), p) for p in folder.iterdir()), key=lambda pair: -pair[0].st_mtime):
        kept += stat.st_size
        if kept > settings.CLIP_CACHE_BYTES:
            path.unlink(missing_ok=True)


def serve(request: HttpRequest, part: Part) -> HttpResponseBase:
    """With byte ranges, without which Safari plays nothing and other browsers cannot seek."""
    headers = [("Content-Type", "video/mp4"), ("Cache-Control", "private, no-cache")]
    return WhiteNoiseMiddleware.serve(StaticFile(str(clip(part)), headers), request)


def still(recording: Recording, epoch_s: float, box: list[float] | None = None) -> bytes:
    """A JPEG of the picture at a moment."""
    try:
        image = reader.still(Path(recording.file.path), epoch_s - recording.period.start_s)
    except BadInput as error:
        raise Http404(str(error)) from error
    image = overlay.mask(image, recording.camera.polygons(Zone.Kind.MASK))
    scale = min(1, STILL_WIDTH / image.shape[1])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if box:
        x1, y1, x2, y2 = (round(value * size) for value, size in zip(box, image.shape[1::-1] * 2, strict=True))
        cv2.rectangle(image, (x1, y1), (x2, y2), (0, 190, 255), 3)
    return cv2.imencode(".jpg", image)[1].tobytes()
