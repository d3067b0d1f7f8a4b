"""Says which machine each track of a recording is. A track that is in doubt stays unassigned."""

from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from recognition.boxes import iou
from sitemonitor.models import Correction, Recording, Track, Zone
from sitemonitor.periods import Period, union
from sitemonitor.timeline import stale

Binding = Track.Binding
# Boxes that overlap this much show the same machine.
SAME_PLACE_IOU = 0.3
# A track that shares more of its time than this with another claim to its machine is in doubt.
MAX_SHARED = 0.2
# These were right when they were made, so a later change of the camera's machines or zones leaves them alone.
LASTING = (Binding.ZONE, Binding.ONLY)
# A live camera knows a machine again for this long. What stands in its place the next morning may be another.
REMEMBERED_S = 1800


# A person's claim ranks above these, by the id of its correction.
BY_DEFAULT, BY_RULE, BY_HISTORY = -2, -1, 0


@dataclass(frozen=True)
class Claim:
    binding: str
    machine_id: int | None = None
    # Of two claims to one machine at one time the higher stands, and of two that are inferred alike neither.
    rank: int = BY_RULE


def bind(recording: Recording, growing: bool = False) -> None:
    tracks = list(recording.tracks.filter(complete=True))
    claims = {track: _named(track) or _kept(track, growing) or _inferred(track) for track in tracks}
    for track, claim in claims.items():
        _assign(track, Claim(Binding.NONE) if _in_doubt(track, claims) else claim)
    Recording.objects.filter(pk=recording.pk).update(needs_binding=False)


def inherit(track: Track, earlier: list[Track]) -> None:
    """Carries a lasting binding over from the tracks of the reading before."""
    same = [old for old in earlier if old.period.overlaps(track.period) and _likeness(old.box, track.box)]
    if len({old.machine_id for old in same}) == 1 and same[0].binding in (*LASTING, Binding.CONTINUED):
        track.machine_id, track.binding = same[0].machine_id, same[0].binding


def _likeness(box: list[float], other: list[float]) -> float:
    overlap = float(iou(np.array(box), np.array(other)))
    return overlap if overlap >= SAME_PLACE_IOU else 0.0


def _named(track: Track) -> Claim | None:
    said = Correction.objects.filter(kind=Correction.Kind.TRACK, undone_at=None, camera=track.recording.camera)
    for correction in said.filter(at__lte=track.end, until__gte=track.start).order_by("-pk"):
        if _is_meant(track, correction):
            return Claim(
                Binding.PERSON if correction.machine_id else Binding.IGNORED, correction.machine_id, correction.pk
            )
    return None


def _is_meant(track: Track, correction: Correction) -> bool:
    """Of the tracks that were in view together, a correction names the one most like the box that it was made on."""
    rivals = track.recording.tracks.filter(complete=True, start__lte=track.end, end__gte=track.start)
    rivals = rivals.filter(start__lte=correction.until, end__gte=correction.at)
    return 0 < _likeness(track.box, correction.box) >= max(_likeness(rival.box, correction.box) for rival in rivals)


def _kept(track: Track, growing: bool) -> Claim | None:
    """While a live recording grows, being seen first is no better claim than a rival's that shows up later."""
    rank = BY_HISTORY if not growing else BY_DEFAULT if track.binding == Binding.ONLY else BY_RULE
    return Claim(track.binding, track.machine_id, rank) if track.binding in LASTING else None


def _inferred(track: Track) -> Claim:
    camera = track.recording.camera
    x1, y1, x2, y2 = track.box
    zones = [zone for zone in camera.zones.all() if zone.contains((x1 + x2) / 2, (y1 + y2) / 2)]
    in_areas = {zone.machine_id for zone in zones if zone.machine_id}
    continued = _continued(track)
    if continued and track.binding == Binding.CONTINUED:
        return continued
    if any(zone.kind == Zone.Kind.IGNORE for zone in zones):
        return Claim(Binding.IGNORED)
    if len(in_areas) == 1:
        return Claim(Binding.ZONE, in_areas.pop())
    if continued:
        return continued
    listed = list(camera.machines.values_list("pk", flat=True))
    return Claim(Binding.ONLY, listed[0], BY_DEFAULT) if len(listed) == 1 else Claim(Binding.NONE)


def _continued(track: Track) -> Claim | None:
    before = _itself_before(track) or _predecessor(track)
    if before is None:
        # The file that it continued is gone, which does not make it another machine.
        return Claim(Binding.CONTINUED, track.machine_id) if track.binding == Binding.CONTINUED else None
    if before.binding in ("", Binding.NONE):
        return None
    return Claim(Binding.CONTINUED if before.machine_id else Binding.IGNORED, before.machine_id)


def _watched_with(recording: Recording) -> QuerySet[Recording]:
    """The live recordings around it in which its tracks have the same numbers."""
    if not recording.watched_since:
        return Recording.objects.none()
    near = recording.period.widened(REMEMBERED_S)
    same = recording.camera.recordings.filter(watched_since=recording.watched_since)
    return same.filter(end__gte=near.start, start__lte=near.end)


def _itself_before(track: Track) -> Track | None:
    earlier = _watched_with(track.recording).filter(start__lt=track.recording.start)
    return Track.objects.filter(recording__in=earlier, number=track.number, complete=True).order_by("end").last()


def _predecessor(track: Track) -> Track | None:
    near = Period(track.period.start_s, track.period.start_s).widened(stale.MAX_FILE_GAP_S)
    earlier = Track.objects.filter(
        recording__camera=track.recording.camera,
        recording__start__lt=track.recording.start,
        recording__end__gte=near.start,
        complete=True,
        end__range=(near.start, near.end),
    )
    best = max(earlier, key=lambda old: _likeness(old.last_box, track.first_box), default=None)
    return best if best and _likeness(best.last_box, track.first_box) else None


def _in_doubt(track: Track, claims: dict[Track, Claim]) -> bool:
    claim = claims[track]
    if claim.machine_id is None:
        return False
    rivals = [
        other.period
        for other, rival in claims.items()
        if other != track and rival.machine_id == claim.machine_id
        if rival.rank > claim.rank or rival.rank == claim.rank < BY_HISTORY
    ]
    return track.period.shared_s(union(rivals)) > MAX_SHARED * track.period.seconds


def _assign(track: Track, claim: Claim) -> None:
    if (track.binding, track.machine_id) == (claim.binding, claim.machine_id):
        return
    stale.track(track)
    track.binding, track.machine_id = claim.binding, claim.machine_id
    track.save(update_fields=["binding", "machine"])
    stale.track(track)
    stale.following(track.recording)
    _watched_with(track.recording).filter(start__gt=track.recording.start).update(needs_binding=True)
