"""Writes a machine's day and the summaries above it. A signed-off day is only totalled, for the difference."""

from datetime import date

from django.db.models import Model, QuerySet

from sitemonitor.kpis.totals import Rows, Totals
from sitemonitor.models import Cycle, Load, Machine, State, Stop, Summary
from sitemonitor.models.timeline import PLANNED
from sitemonitor.periods import Period
from sitemonitor.schedule import Schedule

Level = Summary.Level
DATED_BY: dict[type[Model], str] = {Cycle: "dump_at", Load: "last_dump_at", State: "start", Stop: "start"}


def write(machine: Machine, schedule: Schedule, day: date, rows: Rows) -> None:
    period = schedule.day(day)
    if schedule.is_closed(day):
        _summaries(machine, period).filter(level=Level.LATEST).delete()
        latest = rows.totals(period).summary(machine, Level.LATEST, period)
        signed = _summaries(machine, period).filter(level=Level.DAY).first()
        if latest.sums != (signed.sums if signed else {}):
            latest.save()
        return
    for model, new in ((Cycle, rows.cycles), (Load, rows.loads), (State, rows.states), (Stop, rows.stops)):
        within = {f"{DATED_BY[model]}__gte": period.start, f"{DATED_BY[model]}__lt": period.end}
        model._default_manager.filter(machine=machine, **within).delete()
        model._default_manager.bulk_create(new, batch_size=1000)  # type: ignore[arg-type]
    _summarize_day(machine, schedule, period, rows)
    summarize_month(machine, schedule.month(day))


def _summaries(machine: Machine, period: Period) -> QuerySet[Summary]:
    return machine.summaries.filter(start__gte=period.start, start__lt=period.end)


def _summarize_day(machine: Machine, schedule: Schedule, day: Period, rows: Rows) -> None:
    _summaries(machine, day).filter(level__in=[Level.DAY, Level.PART, Level.HOUR, Level.LATEST]).delete()
    periods = [(Level.DAY, day)]
    periods += [(Level.PART, part) for part in schedule.day_parts(day) if part != day]
    periods += [(Level.HOUR, hour) for hour in schedule.hours(day)]
    summaries = [totals.summary(machine, level, period) for level, period in periods if (totals := rows.totals(period))]
    if summaries:
        summaries[0].longest_stop_s = max(
            (stop.seconds for stop in rows.stops if stop.reason not in PLANNED), default=0
        )
    Summary.objects.bulk_create(summaries)


def summarize_month(machine: Machine, month: Period) -> None:
    _summaries(machine, month).filter(level=Level.MONTH).delete()
    days = _summaries(machine, month).filter(level=Level.DAY).values_list("sums", "cycle_times")
    if totals := Totals.added(Totals.stored(*day) for day in days):
        totals.summary(machine, Level.MONTH, month).save()
