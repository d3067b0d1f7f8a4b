"""Works off what `stale` marked, in small steps that are safe to repeat and to run side by side."""

import time

from django.db import transaction
from django.db.models import QuerySet

from sitemonitor import tasks
from sitemonitor.models import Cycle, Reading, Recording, Site, StaleDay
from sitemonitor.periods import ALWAYS, HOUR, Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import binding, readings, stale, store
from sitemonitor.timeline.day import Day, cycle_row
from sitemonitor.timeline.merging import found_in

# A request recounts for this long before it leaves the rest to the worker.
IN_REQUEST_S = 2.0


class Backlog:
    """What must be derived again before a period's figures are up to date, in the order in which to do it."""

    def __init__(self, site: Site, period: Period = ALWAYS) -> None:
        reach = period.widened(stale.CONTEXT_S + HOUR)
        overlapping = {"camera__site": site.pk, "end__gte": reach.start, "start__lt": reach.end}
        days = (reach.start.astimezone(site.zone).date(), reach.end.astimezone(site.zone).date())
        self.site = site
        self.recordings: QuerySet[Recording] = Recording.objects.filter(needs_binding=True, **overlapping)
        self.readings: QuerySet[Reading] = Reading.objects.filter(stale=True, **overlapping)
        self.days: QuerySet[StaleDay] = StaleDay.objects.filter(machine__site=site.pk, day__range=days)

    def exists(self) -> bool:
        return self.recordings.exists() or self.readings.exists() or self.days.exists()

    def work(self, seconds: float) -> bool:
        """Whether nothing is left."""
        deadline = time.monotonic() + seconds
        while self._bind() or self._decode() or self._rebuild():
            if time.monotonic() > deadline:
                return not self.exists()
        return True

    def _bind(self) -> bool:
        if not self.recordings.exists():
            return False
        with transaction.atomic():
            self.site.lock()
            if recording := self.recordings.order_by("start").first():
                binding.bind(recording)
        return True

    def _decode(self) -> bool:
        """Decodes outside the lock; the version shows whether the signals or the rules changed meanwhile."""
        reading = self.readings.select_related("camera__site", "track").order_by("-start").first()
        if not reading:
            return False
        site = reading.camera.site
        work = readings.decoded(reading, site.rules)
        reading.counted_with = readings.counted_with(site.rules)
        with transaction.atomic():
            site.lock()
            unchanged = Reading.objects.filter(pk=reading.pk, version=reading.version, stale=True)
            if not unchanged.update(work=readings.dumps(work), counted_with=reading.counted_with, stale=False):
                return True
            if reading.machine_id:
                stale.around(Schedule(site), reading.machine_id, reading.period)
            else:
                _store_unassigned(reading, [cycle_row(one) for one in found_in(work, reading.camera_id)])
        return True

    def _rebuild(self) -> bool:
        """Builds outside the lock too: on SQLite, a long recount would otherwise keep every other writer waiting."""
        due = self.days.order_by("-day").first()
        if not due:
            return False
        schedule = Schedule(due.machine.site)
        rows = Day(due.machine, schedule, due.day).rows()
        with transaction.atomic():
            self.site.lock()
            if StaleDay.objects.filter(pk=due.pk, mark=due.mark).delete()[0]:
                store.write(due.machine, schedule, due.day, rows)
        return True


def _store_unassigned(reading: Reading, cycles: list[Cycle]) -> None:
    Cycle.objects.filter(track=reading.track, dump_at__gte=reading.start, dump_at__lt=reading.end).delete()
    models = readings.models_behind(reading.track.recording.read_with if reading.track else "", reading)
    for cycle in cycles:
        cycle.track, cycle.read_with = reading.track, models
    Cycle.objects.bulk_create(cycles)


def soon(site: Site, first: Period = ALWAYS) -> None:
    """Recounts once the change is committed: a small change at once, so that its author sees it, the rest queued."""

    deadline = time.monotonic() + IN_REQUEST_S

    def start() -> None:
        if site.pk is None:  # The same transaction went on to delete it.
            return
        seconds = deadline - time.monotonic()
        if seconds > 0:
            Backlog(site, first).work(seconds)
        if Backlog(site).exists():
            tasks.queue("recount", site.pk)

    transaction.on_commit(start, robust=True)


def is_under_way(site: Site) -> bool:
    return Recording.objects.filter(camera__site=site, status__in=Recording.ACTIVE).exists() or Backlog(site).exists()
