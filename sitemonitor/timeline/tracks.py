"""Stores the signals that are read from a recording."""

import numpy as np

from recognition.signals import BOX, Signals
from sitemonitor.models import Chunk, Recording, Track
from sitemonitor.periods import moment
from sitemonitor.timeline import binding, stale

# Opening a chunk costs more than its samples do, so short pieces are gathered into chunks of about this length.
CHUNK_S = 600.0
# The samples at each end of a track that say where it came in and where it left.
END_SAMPLES = 15


def extend(recording: Recording, number: int, signals: Signals) -> None:
    """Adds samples, timed from the file's start, to a track of the reading in progress."""
    if not len(signals):
        return
    signals = signals.shifted(recording.period.start_s)
    span = {"start": moment(signals.time[0]), "end": moment(signals.time[-1])}
    track, _ = recording.tracks.update_or_create(
        number=number, complete=False, defaults={"end": span["end"]}, create_defaults=span
    )
    recent = track.chunks.filter(start__gt=moment(signals.time[0] - CHUNK_S))
    gathered = Chunk.of(track, Signals.join([Chunk.joined(recent), signals]))
    recent.delete()
    gathered.save()


def complete(recording: Recording) -> list[Track]:
    """Puts the tracks just read in the place of those read before."""
    earlier = list(recording.tracks.filter(complete=True))
    found = list(recording.tracks.filter(complete=False))
    for track in found:
        boxes = np.concatenate(
            [Chunk.joined([chunk]).columns(BOX) for chunk in track.chunks.order_by("end").iterator()]
        )
        ends = (boxes, boxes[:END_SAMPLES], boxes[-END_SAMPLES:])
        track.box, track.first_box, track.last_box = (
            np.nanmedian(part, axis=0).astype(float).round(4).tolist() for part in ends
        )
        track.complete = True
        binding.inherit(track, earlier)
        track.save()
        stale.track(track)
    for track in earlier:
        stale.track(track)
        track.delete()
    stale.following(recording)
    Recording.objects.filter(pk=recording.pk).update(needs_binding=True)
    return found
