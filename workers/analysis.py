"""Reads a recording into stored signals, going on from its checkpoint, and has them counted."""

import contextlib
import logging
import math
from typing import Any

from django.db import OperationalError, close_old_connections, transaction
from django.db.models import F
from django.utils import timezone

from recognition.errors import BadInput
from recognition.video import reader, watch
from recognition.video.sightings import Eyes
from recognition.video.view import NOTHING_FOUND
from sitemonitor import storage, tasks
from sitemonitor.evidence import footage
from sitemonitor.models import ModelSet, Recording, Zone
from sitemonitor.models.portions import Portion
from sitemonitor.periods import moment
from sitemonitor.teaching import model_sets
from sitemonitor.timeline import tracks
from sitemonitor.timeline.recount import Backlog
from workers import portions

Status = Recording.Status
# Tries in a row that stored nothing, before a file is given up.
MAX_ATTEMPTS = 3
RETRY_AFTER_S = 15
logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The recording was cancelled, or another worker has taken it over."""


def work_on(recording_id: int, ticket: int, seconds: float) -> None:
    due = Recording.objects.filter(pk=recording_id, ticket=ticket, status__in=Recording.ACTIVE)
    if not due.update(status=Status.RUNNING, ticket=ticket + 1, attempts=F("attempts") + 1, heartbeat=timezone.now()):
        return
    recording = Recording.objects.get(pk=recording_id)
    recording.ticket = ticket + 1
    with contextlib.suppress(Superseded):
        if recording.attempts > MAX_ATTEMPTS:
            cause = recording.error or "the worker stopped while reading it"
            _update(recording, status=Status.FAILED, error=f"Gave up after {MAX_ATTEMPTS} tries: {cause}")
        elif (wait_s := _attempt(recording, seconds)) is not None:
            tasks.queue("analyze", recording.pk, recording.ticket, after_s=wait_s)


def _attempt(recording: Recording, seconds: float) -> float | None:
    """In how many seconds to go on, if the recording needs more work."""
    try:
        if not recording.fully_read:
            _read(recording, seconds)
        counted = recording.fully_read and Backlog(recording.camera.site, recording.period).work(seconds)
        _update(recording, attempts=0, error="", **({"status": Status.DONE, "progress": 1} if counted else {}))
        return None if counted else 0
    except BadInput as error:
        _update(recording, status=Status.FAILED, error=f"{recording.name}: {error}")
        return None
    except Superseded:
        raise
    except (storage.Unreadable, OperationalError):
        # A full disk or a server that is down is not the file's fault, and uses up none of its tries.
        logger.exception("Reading recording %s must wait", recording.pk)
        close_old_connections()
        _update(recording, attempts=0)
        return RETRY_AFTER_S
    except Exception as error:
        logger.exception("Reading recording %s failed", recording.pk)
        _update(recording, error=f"an internal error ({type(error).__name__}); the server's log has the details")
        return 0


def _update(recording: Recording, **fields: Any) -> None:
    if not Recording.objects.filter(pk=recording.pk, ticket=recording.ticket, status=Status.RUNNING).update(
        heartbeat=timezone.now(), **fields
    ):
        raise Superseded
    for name, value in fields.items():
        setattr(recording, name, value)


def _read(recording: Recording, seconds: float) -> None:
    with footage.opened(recording) as file:
        duration_s = reader.probe(file, recording.fps).duration_s
        eyes, ignore = _eyes(recording), recording.camera.polygons(Zone.Kind.IGNORE)
        portions.offer(recording, duration_s)
        pieces = watch.watch(file, recording.checkpoint or None, ignore, eyes, recording.fps)
        with contextlib.closing(pieces):
            for piece in portions.for_a_slice(pieces, seconds):
                _store(recording, piece, duration_s)
                if not piece.last and (ahead := portions.following(recording, piece)):
                    return _store(recording, ahead, duration_s)


def _eyes(recording: Recording) -> Eyes:
    """A reading keeps the models that it began with, and begins again if an upgrade has replaced them."""
    if not recording.checkpoint:
        active = ModelSet.active(recording.camera)
        _update(recording, model_set=active if active.pk else None)
    eyes = model_sets.eyes(recording.model_set)
    if (fingerprints := model_sets.fingerprints(eyes)) != recording.reading_with:
        with transaction.atomic():
            _update(recording, reading_with=fingerprints, checkpoint="", progress=0)
            Portion.discard(recording)
            recording.tracks.filter(complete=False).delete()
    return eyes


@transaction.atomic
def _store(recording: Recording, piece: "watch.Piece", duration_s: float | None) -> None:
    recording.camera.site.lock()
    end = moment(recording.period.start_s + piece.until_s)
    warnings = list(dict.fromkeys([*(recording.warnings if recording.checkpoint else []), *piece.warnings]))
    progress = min(0.99, piece.until_s / duration_s) if duration_s else 0
    _update(
        recording,
        checkpoint=piece.checkpoint,
        warnings=warnings,
        progress=progress,
        end=max(end, recording.end),
        attempts=0,
    )
    for number, signals in piece.tracks.items():
        tracks.extend(recording, number, signals)
    Portion.discard(recording, math.inf if piece.last else piece.until_s)
    if piece.last:
        found = tracks.complete(recording)
        _update(recording, end=end, fully_read=True, warnings=warnings if found else [*warnings, NOTHING_FOUND])
        _update(recording, watched_since=None)  # its tracks have new numbers
        _update(recording, read_with=recording.reading_with, model_name=str(recording.model_set or ModelSet.SHIPPED))
