from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from sitemonitor.errors import Conflict
from sitemonitor.models import Correction, Cycle, Machine, Source, State, Stream, Track
from sitemonitor.models.corrections import MAX_TALLY_S
from sitemonitor.periods import Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import queries, recount, samples, stale
from sitemonitor.timeline.merging import SAME_DUMP_S

Kind, Label = Correction.Kind, Correction.Label
# The fields that each kind takes, besides the machine, the time and a note.
FIELDS: dict[str, set[str]] = {
    Kind.ADD: {"label"},
    Kind.CONFIRM: set(),
    Kind.REJECT: set(),
    Kind.RECLASSIFY: {"label"},
    Kind.REASON: {"reason"},
    Kind.TALLY: {"until", "cycles", "loads", "label"},
}


@transaction.atomic
def make(user: Any, machine: Machine, kind: str, **said: Any) -> Correction:
    said = {name: value for name, value in said.items() if value not in (None, "")}
    if extra := said.keys() - FIELDS[kind] - {"at", "note"}:
        raise ValidationError(f"This kind of correction takes no {' or '.join(sorted(extra))}.")
    machine.site.lock()
    schedule = Schedule(machine.site)
    correction = Correction(site=machine.site, machine=machine, kind=kind, made_by=user, **said)
    correction.clean_fields(exclude=["camera", "box", "recording", "log", "undone_by", "undone_at"])
    CHECKS[kind](correction, machine, schedule)
    _check_open(correction, schedule)
    if correction.camera and not correction.log:
        filmed = correction.camera.recordings.filter(start__lte=correction.at, end__gt=correction.at)
        correction.recording = filmed.filter(tracks__machine=machine).order_by("pk").first()
    correction.save()
    _take_effect(correction, schedule)
    return correction


@transaction.atomic
def name_track(user: Any, track: Track, machine: Machine | None, note: str = "") -> Correction:
    """With no machine, the track is left out: it is no excavator, or not the site's."""
    recording = track.recording
    site = recording.camera.site
    site.lock()
    if machine and machine.site != site:
        raise ValidationError("That machine belongs to another site.")
    correction = Correction(site=site, kind=Kind.TRACK, machine=machine, at=track.start, until=track.end, note=note)
    correction.camera, correction.box, correction.recording, correction.made_by = (
        recording.camera,
        track.box,
        recording,
        user,
    )
    schedule = Schedule(site)
    # Footage that came in after a sign-off must be named before it can show as a difference.
    if track.binding != Track.Binding.NONE:
        _check_open(correction, schedule)
    correction.save()
    _take_effect(correction, schedule)
    return correction


@transaction.atomic
def undo(user: Any, correction: Correction) -> None:
    correction.site.lock()
    if correction.undone_at:
        return
    _check_open(correction, schedule := Schedule(correction.site))
    correction.undone_by, correction.undone_at = user, timezone.now()
    correction.save()
    _take_effect(correction, schedule)


def _check_open(correction: Correction, schedule: Schedule) -> None:
    for day in schedule.dates(correction.period):
        if schedule.is_closed(day):
            raise Conflict(f"{day} is signed off. Reopen it to correct it.")


def _take_effect(correction: Correction, schedule: Schedule) -> None:
    if correction.kind == Kind.TRACK and correction.camera:
        filmed = correction.camera.recordings.filter(end__gte=correction.at, start__lte=correction.period.end)
        filmed.update(needs_binding=True)
    elif correction.machine_id:
        stale.around(schedule, correction.machine_id, correction.period)
    recount.soon(correction.site, correction.period)


def _near(correction: Correction, machine: Machine) -> list[Cycle]:
    found = queries.cycles([machine], correction.period.widened(SAME_DUMP_S)).exclude(source=Source.TALLY)
    return sorted(found, key=lambda cycle: abs(cycle.dump_at - correction.at))


def _check_addition(correction: Correction, machine: Machine, schedule: Schedule) -> None:
    if correction.label == Label.ABNORMAL:
        raise ValidationError("An added cycle goes into a truck or onto the ground.")
    if any(cycle.kind == Cycle.Kind.COUNTED for cycle in _near(correction, machine)):
        raise Conflict(f"A cycle is already counted within {SAME_DUMP_S:g} seconds of that time.")
    at_s = correction.period.start_s
    *_, stream_id, camera_id = queries.states(schedule, [machine], Period(at_s, at_s + 0.001))[machine][0]
    if not camera_id and not stream_id:
        raise Conflict("No camera or sensor saw the machine then, so nothing shows the cycle. Enter a tally instead.")
    _judged_on(correction, camera_id, stream_id)


def _judged_on(correction: Correction, camera_id: int | None, stream_id: int | None) -> None:
    correction.camera_id = camera_id
    if stream_id:
        correction.log = samples.logs(Stream.objects.get(pk=stream_id), correction.period.widened(0.001)).first()


def _check_verdict(correction: Correction, machine: Machine, schedule: Schedule) -> None:
    if correction.kind == Kind.RECLASSIFY and not correction.label:
        raise ValidationError("Say what the cycle is: truck, ground or abnormal.")
    cycle = next(iter(_near(correction, machine)), None)
    if not cycle:
        raise Conflict(f"{machine} has no cycle within {SAME_DUMP_S:g} seconds of that time.")
    if correction.kind == Kind.CONFIRM:
        destination = {True: Label.TRUCK, False: Label.GROUND, None: ""}[cycle.to_truck]
        correction.label = Label.ABNORMAL if cycle.kind == Cycle.Kind.ABNORMAL else destination
    correction.of_abnormal = cycle.found_abnormal
    correction.at = cycle.dump_at
    _judged_on(correction, cycle.camera_id, cycle.stream_id)


def _check_reason(correction: Correction, machine: Machine, schedule: Schedule) -> None:
    if not correction.reason:
        raise ValidationError("Choose a reason.")
    at_s = correction.period.start_s
    stop = queries.stops(schedule, [machine], Period(at_s, at_s + 0.001)).first()
    if not stop:
        raise Conflict(f"{machine} was not idle at that time.")
    correction.at, correction.until = stop.start, stop.end
    _judged_on(correction, stop.camera_id, stop.stream_id)


def _check_tally(correction: Correction, machine: Machine, schedule: Schedule) -> None:
    period, cycles = correction.period, correction.cycles
    if not cycles or not 0 < period.seconds <= MAX_TALLY_S:
        raise ValidationError("A tally needs a number of cycles, and an end that is up to 24 hours after its start.")
    if cycles * SAME_DUMP_S > period.seconds or (correction.loads or 0) > cycles:
        raise ValidationError("That is more cycles or loads than fit in this time.")
    if correction.label == Label.ABNORMAL or (correction.loads and correction.label == Label.GROUND):
        raise ValidationError("A tally goes into trucks, or with no loads onto the ground.")
    if period.end > timezone.now():
        raise ValidationError("That time has not passed yet.")
    correction.label = correction.label or (Label.TRUCK if correction.loads else Label.GROUND)
    for span, state, *_ in queries.states(schedule, [machine], period)[machine]:
        if state != State.Name.UNSEEN:
            start, end = (f"{at.astimezone(schedule.zone):%H:%M:%S}" for at in (span.start, span.end))
            raise Conflict(f"{machine} was seen from {start} to {end}. A tally is for unseen time only.")
    tallies = machine.corrections.filter(kind=Kind.TALLY, undone_at=None)
    if tallies.filter(at__lt=period.end, until__gt=period.start).exists():
        raise Conflict("Another tally covers some of that time. Undo it first.")


CHECKS: dict[str, Callable[[Correction, Machine, Schedule], None]] = {
    Kind.ADD: _check_addition,
    Kind.CONFIRM: _check_verdict,
    Kind.REJECT: _check_verdict,
    Kind.RECLASSIFY: _check_verdict,
    Kind.REASON: _check_reason,
    Kind.TALLY: _check_tally,
}
