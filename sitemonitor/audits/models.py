"""Audits and their windows. They keep the count as it stood at the draw, and are never deleted."""

from datetime import time
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.translation import gettext as _

from sitemonitor.audits.estimation import Population
from sitemonitor.audits.scoring import DUMPS, Event, Marked
from sitemonitor.cameras.models import Camera, Recording
from sitemonitor.core.models import Spanning
from sitemonitor.core.periods import Period
from sitemonitor.sites.day_names import name_of_days
from sitemonitor.sites.models import Machine, Site
from sitemonitor.sites.schedule import ONE_DAY, Schedule
from sitemonitor.timeline.models import SignOff

DEFAULT_WINDOWS = 100
MAX_WINDOWS = 1000


class Audit(Spanning):
    """A random draw from the time that cameras filmed a machine. `start` and `end` are the period that was asked for.

    Up to `MAX_WINDOWS` are drawn and stored at once, and the first `size` are handed out. So a window that is added
    later has the same chance, and the same count to be compared with, as the first.
    """

    path_to_site = "site"

    site = models.ForeignKey(Site, models.PROTECT, related_name="audits")
    machine = models.ForeignKey(Machine, models.PROTECT, related_name="audits")
    shifts_only = models.BooleanField(default=False, help_text="Footage outside the site's shifts is left out.")
    size = models.PositiveIntegerField(help_text="How many windows are handed out.")
    filmed_from = models.DateTimeField()
    filmed_until = models.DateTimeField()
    filmed_s = models.FloatField(help_text="The footage that the windows were drawn from.")
    unfilmed_cycles = models.PositiveIntegerField(
        help_text="Counted in the period but outside that footage, as from logs and tallies. The audit leaves them out."
    )
    # Each camera's `id` and `name`, and under each event's noun the fields of its `Population`.
    cameras = models.JSONField()

    drawn_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    drawn_at = models.DateTimeField(auto_now_add=True)
    abandoned_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    abandoned_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Audit {self.pk}"

    @property
    def filmed(self) -> Period:
        """From the first moment of its footage to the last."""
        return Period.of(self.filmed_from, self.filmed_until)

    @property
    def period_name(self) -> str:
        """Such as "March 2025", or with the times where it is not whole days."""
        start = self.start.astimezone(self.site.zone)
        end = self.end.astimezone(self.site.zone)
        if start.time() == end.time() == time.min:
            return name_of_days(start.date(), end.date() - ONE_DAY)
        until = f"{end:%H:%M}" if end.date() == start.date() else f"{name_of_days(end.date(), end.date())}, {end:%H:%M}"
        return _("%(day)s, %(start)s to %(end)s") % {
            "day": name_of_days(start.date(), start.date()),
            "start": f"{start:%H:%M}",
            "end": until,
        }

    @property
    def most_windows(self) -> int:
        return min(MAX_WINDOWS, self.population(DUMPS).windows)

    def handed_out(self) -> models.QuerySet["AuditWindow"]:
        return self.windows.filter(number__lte=self.size).select_related("camera", "recording", "answered_by")

    def population(self, event: Event, camera_id: int | None = None) -> Population:
        """That of one camera, or by default of all."""
        parts = [Population(**camera[event.noun]) for camera in self.cameras if camera_id in (None, camera["id"])]
        return Population.joined(parts)

    def frozen_by(self, schedule: Schedule) -> SignOff | None:
        """The first sign-off that was made on any of its days after the draw. Its report has printed this audit."""
        later = (one for one in schedule.sign_offs if one.closed_at >= self.drawn_at)
        return next(
            (one for one in later if schedule.days_from(one.first_day, one.last_day).overlaps(self.filmed)), None
        )


class AuditWindow(Spanning):
    """About a minute to watch. `start` and `end` include the margins.

    All its times are on the footage's clock as it was at the draw. `moved_s` gives where they lie now.
    """

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="windows", db_index=False)
    number = models.PositiveIntegerField(help_text="Its place in the draw, from 1. Watch them in this order.")
    camera = models.ForeignKey(Camera, models.PROTECT, related_name="+")
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True, related_name="+")
    recording_start = models.DateTimeField()
    scored_from = models.DateTimeField()
    scored_until = models.DateTimeField()
    # These two hold epoch seconds under each event's noun. `marks` lacks an event until that is answered.
    counted = models.JSONField()
    marks = models.JSONField(default=dict)
    unclear = models.BooleanField(default=False, help_text="The person could not tell what the machine did.")
    answered_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)
    # The `marks`, `by` and `at` of each answer that was changed.
    earlier_answers = models.JSONField(default=list)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["audit", "number"], name="one_window_per_number")]

    @property
    def scored(self) -> Period:
        return Period.of(self.scored_from, self.scored_until)

    @property
    def is_answered(self) -> bool:
        return DUMPS.noun in self.marks

    @property
    def has_footage(self) -> bool:
        return bool(self.recording and self.recording.has_video)

    @property
    def awaits_answer(self) -> bool:
        return self.has_footage and not self.is_answered and not self.unclear

    @property
    def moved_s(self) -> float:
        """How much later its footage lies than at the draw, because a clock or a start was corrected."""
        return (self.recording.start - self.recording_start).total_seconds() if self.recording else 0

    @property
    def watched_now(self) -> Period:
        return self.where_now(self.period)

    @property
    def scored_now(self) -> Period:
        return self.where_now(self.scored)

    def where_now(self, period: Period) -> Period:
        return Period(period.start_s + self.moved_s, period.end_s + self.moved_s)

    def marks_now(self, event: Event) -> list[float] | None:
        marks = self.marks.get(event.noun)
        return None if marks is None else [round(at_s + self.moved_s, 3) for at_s in marks]

    def marked(self, event: Event) -> Marked:
        return Marked(self.period, self.scored, self.counted[event.noun], self.marks.get(event.noun))

    def answer_as_stored(self) -> dict[str, Any]:
        return {
            "marks": self.marks,
            "by": str(self.answered_by),
            "at": self.answered_at and self.answered_at.isoformat(),
        }
