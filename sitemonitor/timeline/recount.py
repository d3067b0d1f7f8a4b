"""Works off what `stale` marked, in small steps that are safe to repeat and to run side by side."""

import time

from django.db import transaction
from django.db.models import QuerySet

from sitemonitor import tasks
from sitemonitor.models import Cycle, Reading, Recording, Site, StaleDay
from sitemonitor.periods import ALWAYS, HOUR, Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import binding, readings, stale, store
from sitemonitor.timeline.day import cycle_row
from sitemonitor.timeline.merging import found_in

# A request recounts for this long before it leaves the rest to the worker.
IN_REQUEST_S = 2.0


class Backlog:
    """What must be derived again before a period's figures are up to date, in the order in which to do it."""

    def __init__(self, site: Site, period: Period = ALWAYS) -> None:
        reach = period.widened(stale.CONTEXT_S + HOUR)
        overlapping = {"camera__site": site, "end__gte": reach.start, "start__lt": reach.end}
        days = (reach.start.astimezone(site.zone).date(), reach.end.astimezone(site.zone).date())
        self.site = site
        self.recordings: QuerySet[Recording] = Recording.objects.filter(needs_binding=True, **overlapping)
        self.readings: QuerySet[Reading] = Reading.objects.filter(stale=True, **overlapping)
        self.days: QuerySet[StaleDay] = StaleDay.objects.filter(machine__site=site, day__range=days)

    def exists(self) -> bool:
        return self.recordings.exists() or self.readings.exists() or self.days.exists()

    def work(self, seconds: float) -> bool:
        """Whether nothing is left."""
        deadline = time.monotonic() + seconds
        while self._bind() or self._decode() or self._rebuild():
            if time.monotonic() > deadline:
                return not self.exists()
        return True

    @transaction.atomic
    def _bind(self) -> bool:
        self.site.lock()
        if recording := self.recordings.order_by("start").first():
            binding.bind(recording)
        return bool(recording)

    def _decode(self) -> bool:
        """Decodes outside the lock; the version shows whether the signals or the rules changed meanwhile."""
        reading = self.readings.select_related("camera__site", "track").order_by("-start").first()
        if not reading:
            return False
        site = reading.camera.site
        work = readings.decoded(reading, site.rules)
        with transaction.atomic():
            site.lock()
            unchanged = Reading.objects.filter(pk=reading.pk, version=reading.version, stale=True)
            if not unchanged.update(work=readings.dumps(work), stale=False):
                return True
            if reading.machine_id:
                stale.around(Schedule(site), reading.machine_id, reading.period)
            else:
                _store_unassigned(reading, [cycle_row(one) for one in found_in(work, reading.camera_id)])
        return True

    @transaction.atomic
    def _rebuild(self) -> bool:
        self.site.lock()
        if due := self.days.select_related("machine__site").order_by("-day").first():
            store.rebuild(due.machine, Schedule(due.machine.site), due.day)
            due.delete()
        return bool(due)


def _store_unassigned(reading: Reading, cycles: list[Cycle]) -> None:
    Cycle.objects.filter(track=reading.track, dump_at__gte=reading.start, dump_at__lt=reading.end).delete()
    for cycle in cycles:
        cycle.track = reading.track
    Cycle.objects.bulk_create(cycles)


def soon(site: Site, first: Period = ALWAYS) -> None:
    """Recounts once the change is committed: a small change at once, so that its author sees it, the rest queued."""

    def start() -> None:
        if Site.objects.filter(pk=site.pk).exists():
            Backlog(site, first).work(IN_REQUEST_S)
            if Backlog(site).exists():
                tasks.queue("recount", site.pk)

    transaction.on_commit(start, robust=True)
