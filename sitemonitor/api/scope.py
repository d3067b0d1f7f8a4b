"""The query that all timeline endpoints share: which machines, and which period."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from sitemonitor import access
from sitemonitor.api.fields import Moment, Visible, on_clock
from sitemonitor.kpis.figures import GROUPINGS
from sitemonitor.models import Camera, Machine, Site
from sitemonitor.periods import Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import queries


class Between(serializers.Serializer):
    needs_period = False

    def get_fields(self) -> dict[str, Any]:
        hint = "ISO 8601. A date, or a time with no offset, is on the site's clock."
        return {
            **super().get_fields(),
            **{name: Moment(required=self.needs_period, help_text=hint) for name in ("from", "to")},
        }


class ScopeQuery(Between):
    site = Visible(queryset=Site.objects.all(), required=False)
    machine = Visible(queryset=Machine.objects.all(), required=False)


class KpiQuery(ScopeQuery):
    by = serializers.ChoiceField(GROUPINGS, default="total")


class ClipQuery(Between):
    camera = Visible(queryset=Camera.objects.all())
    needs_period = True


@dataclass(eq=False)
class Scope:
    schedule: Schedule
    machines: list[Machine]
    start: datetime | None
    end: datetime | None

    def within(self, default: Period) -> Period:
        start = self.start or min(default.start, self.end or default.start)
        return Period.of(start, self.end or max(default.end, start))

    def period(self) -> Period:
        """An end that is left out is that of the days with data."""
        if self.start and self.end:
            return Period.of(self.start, self.end)
        return self.within(queries.extent(self.machines) or self.schedule.day(self.schedule.site.today()))


def parse(request: Request, shape: type[serializers.Serializer]) -> dict[str, Any]:
    given = {name: value for name, value in request.query_params.items() if value}
    (query := shape(data=given, context={"request": request})).is_valid(raise_exception=True)
    return query.validated_data


def bounds(query: dict[str, Any], site: Site) -> tuple[datetime | None, datetime | None]:
    start, end = (query.get(name) and on_clock(query[name], site.zone) for name in ("from", "to"))
    if start and end and end < start:
        raise serializers.ValidationError({"to": "This is before `from`."})
    return start, end


def scopes(request: Request, query: dict[str, Any]) -> list[Scope]:
    """One for each site that is asked for, since each has its own clock and shifts."""
    sites, machine = access.sites(request.user), query.get("machine")
    if "site" in query:
        sites = sites.filter(pk=query["site"].pk)
    if machine:
        sites = sites.filter(pk=machine.site_id)
    return [Scope(Schedule(s), [machine] if machine else list(s.machines.all()), *bounds(query, s)) for s in sites]
