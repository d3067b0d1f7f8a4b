"""Reads a recording into stored signals, going on from its checkpoint, and has them counted."""

import contextlib
import logging
import time
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from recognition.errors import BadInput
from recognition.video import reader, watch
from recognition.video.sightings import Eyes
from recognition.video.view import NOTHING_FOUND
from sitemonitor import tasks
from sitemonitor.models import ModelSet, Recording, Zone
from sitemonitor.periods import moment
from sitemonitor.teaching import model_sets
from sitemonitor.timeline import tracks
from sitemonitor.timeline.recount import Backlog

Status = Recording.Status
# Tries in a row that stored nothing, before a file is given up.
MAX_ATTEMPTS = 3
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
        elif not _attempt(recording, seconds):
            tasks.queue("analyze", recording.pk, recording.ticket)


def _attempt(recording: Recording, seconds: float) -> bool:
    """Whether the recording needs no more work."""
    try:
        if not recording.fully_read:
            _read(recording, time.monotonic() + seconds)
        counted = recording.fully_read and Backlog(recording.camera.site, recording.period).work(seconds)
        _update(recording, attempts=0, error="", **({"status": Status.DONE, "progress": 1} if counted else {}))
        return counted
    except BadInput as error:
        _update(recording, status=Status.FAILED, error=f"{recording.name}: {error}")
        return True
    except Superseded:
        raise
    except Exception as error:
        logger.exception("Reading recording %s failed", recording.pk)
        _update(recording, error=f"an internal error ({type(error).__name__}); the server's log has the details")
        return False


def _update(recording: Recording, **fields: Any) -> None:
    if not Recording.objects.filter(pk=recording.pk, ticket=recording.ticket, status=Status.RUNNING).update(
        heartbeat=timezone.now(), **fields
    ):
        raise Superseded
    for name, value in fields.items():
        setattr(recording, name, value)


def _read(recording: Recording, deadline: float) -> None:
    path = Path(recording.file.path)
    duration_s = reader.probe(path).duration_s
    eyes = _eyes(recording)
    for piece in watch.watch(path, recording.checkpoint or None, recording.camera.polygons(Zone.Kind.IGNORE), eyes):
        _store(recording, piece, duration_s)
        if piece.last or time.monotonic() > deadline:
            return


def _eyes(recording: Recording) -> Eyes:
    """A reading keeps the models that it began with, and begins again if an upgrade has replaced them."""
    if not recording.checkpoint:
        active = ModelSet.active(recording.camera)
        _update(recording, model_set=active if active.pk else None)
    eyes = model_sets.eyes(recording.model_set)
    if (fingerprints := model_sets.fingerprints(eyes)) != recording.reading_with:
        with transaction.atomic():
            _update(recording, reading_with=fingerprints, checkpoint="")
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
    if piece.last:
        found = tracks.complete(recording)
        _update(recording, end=end, fully_read=True, warnings=warnings if found else [*warnings, NOTHING_FOUND])
        _update(recording, read_with=recording.reading_with, model_name=str(recording.model_set or ModelSet.SHIPPED))
