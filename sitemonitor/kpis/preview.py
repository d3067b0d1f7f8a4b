"""What other thresholds would make of a day, from its stored signals. Nothing is written."""

from dataclasses import replace
from datetime import date

from recognition.cycles.rules import Rules
from sitemonitor.kpis.figures import Figures, total
from sitemonitor.models import Machine
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import readings
from sitemonitor.timeline.day import Day
from sitemonitor.timeline.merging import merge


def preview(schedule: Schedule, machine: Machine, day: date, rules: Rules) -> tuple[Figures, Figures]:
    """The day's figures as they stand, and as they would be."""
    builder = Day(machine, schedule, day)
    rows = builder.rows(merge((reading.camera_id, readings.decoded(reading, rules)) for reading in builder.readings))
    [before] = total(schedule, [machine], builder.period)
    return before, replace(before, totals=rows.totals(builder.period))
