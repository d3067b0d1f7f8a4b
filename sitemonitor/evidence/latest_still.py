"""Finds the latest moment of which a site has a picture, and the machines in it."""

from typing import NamedTuple

import numpy as np
from django.db.models import Q, QuerySet

from recognition.signals import BOX
from recognition.vision import rotation
from sitemonitor.cameras.models import Camera, Recording, Track
from sitemonitor.core.periods import Period
from sitemonitor.evidence import thumbnails
from sitemonitor.evidence.footage import evidence_of
from sitemonitor.sites.models import Machine, Site

# An upload's last moments may hold no picture.
BEFORE_END_S = 5
# A machine is placed by its nearest sample within this time of the picture.
NEAR_S = 10


class Still(NamedTuple):
    camera: Camera
    at_s: float


class InView(NamedTuple):
    # None for an excavator that nobody has named yet.
    machine: Machine | None
    # Left, top, right and bottom, in fractions of the picture as it is shown.
    box: list[float]


def footage() -> QuerySet[Recording]:
    """Returns the recordings that a still can be taken from."""
    return Recording.objects.filter(Q(live=True) | Q(status=Recording.Status.DONE), Recording.with_video())


def of_site(site: Site) -> Still | None:
    found = [still for camera in site.cameras.all() if (still := of_camera(camera))]
    return max(found, key=lambda still: still.at_s, default=None)


def of_camera(camera: Camera) -> Still | None:
    # A live recording has no video until its first segment is stored, and then the one before it is taken.
    for recording in footage().filter(camera=camera).order_by("-end").defer("checkpoint")[:2]:
        period = recording.period
        if not recording.live:
            return Still(camera, max(period.middle_s, period.end_s - BEFORE_END_S))
        if segment := recording.segments.last():
            # A segment begins with a key frame, which is the quickest to decode.
            return Still(camera, segment.period.start_s + thumbnails.SLACK_S)
    return None


def machines_in(still: Still) -> list[InView]:
    """Returns the excavators in the picture that `thumbnails` gives of this moment."""
    parts = evidence_of(still.camera, Period(still.at_s - thumbnails.SLACK_S, still.at_s))
    if not parts:
        return []
    recording = parts[-1].recording
    near = Period.instant(still.at_s).widened(NEAR_S)
    tracks = recording.tracks.filter(complete=True, start__lt=near.end, end__gt=near.start)
    # A track is cut in two where its machine changes, and both parts keep its number.
    nearest: dict[int, tuple[float, InView]] = {}
    for track in tracks.exclude(binding=Track.Binding.IGNORED).select_related("machine"):
        signals = track.signals(near)
        boxes = signals.columns(BOX)
        apart_s = np.where(boxes[:, 2] > boxes[:, 0], abs(signals.time - still.at_s), np.inf)
        least_s = apart_s.min(initial=np.inf)
        if least_s < nearest.get(track.number, (np.inf,))[0]:
            box = rotation.box(boxes[apart_s.argmin()], recording.turn).clip(0, 1)
            nearest[track.number] = least_s, InView(track.machine, [round(edge, 3) for edge in box.tolist()])
    return [in_view for _, in_view in nearest.values()]
