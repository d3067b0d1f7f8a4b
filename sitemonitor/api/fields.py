import math
import re
from datetime import UTC, datetime, tzinfo
from typing import Any, cast

from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.dateparse import parse_datetime
from rest_framework import serializers

from sitemonitor import access
from sitemonitor.models import (
    Camera,
    Correction,
    Crew,
    Log,
    Machine,
    Material,
    Recording,
    SignOff,
    Site,
    Strain,
    Stream,
    Track,
    Upload,
    Zone,
)
from sitemonitor.models.base import plausible

PATH_TO_SITE: dict[type[Model], str] = {
    Site: "pk",
    Machine: "site",
    Material: "site",
    Camera: "site",
    Correction: "site",
    SignOff: "site",
    Zone: "camera__site",
    Recording: "camera__site",
    Track: "recording__camera__site",
    Upload: "camera__site",
    Stream: "site",
    Log: "stream__site",
    Crew: "site",
    Strain: "site",
}
PATH_TO_CREW: dict[type[Model], str] = {Stream: "crew", Log: "stream__crew"}

# An offset after a space. A "+" that was not escaped in a query string arrives as one.
SPACED_OFFSET = re.compile(r"([T ]\d\d?:?\d\d[\d:.,]{0,20}) {1,2}([+-]?)(\d[\d:]{1,4})\Z")
# Python would take this offset for the time of day.
DATE_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[+-]")


def visible(rows: QuerySet, user: Any) -> QuerySet:
    if crew := PATH_TO_CREW.get(rows.model):
        rows = rows.filter(Q((crew, None)) | Q((f"{crew}__site__in", access.sites_with_people(user).values("pk"))))
    return rows.filter(**{f"{PATH_TO_SITE[rows.model]}__in": access.sites(user).values("pk")})


def site_of(row: Any) -> Site:
    for step in [] if isinstance(row, Site) else PATH_TO_SITE[type(row)].split("__"):
        row = getattr(row, step)
    return row


class Visible(serializers.PrimaryKeyRelatedField):
    """The id of a row on one of the user's sites. Any other id gets the same answer as one that does not exist."""

    def get_queryset(self) -> QuerySet:
        return visible(cast(QuerySet, super().get_queryset()), self.context["request"].user)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, float) and not (math.isfinite(data) and data.is_integer()):
            self.fail("incorrect_type", data_type="float")
        return super().to_internal_value(data)


class Moment(serializers.DateTimeField):
    """ISO 8601. A time with no offset stays naive, for `on_clock` to read in the site's time zone."""

    def to_internal_value(self, value: Any) -> datetime:
        try:
            text = SPACED_OFFSET.sub(lambda found: f"{found[1]}{found[2] or '+'}{found[3]}", value.strip().upper())
            parsed = None if DATE_WITH_OFFSET.match(text) else parse_datetime(text)
        except (ValueError, AttributeError):
            parsed = None
        if parsed is None:
            self.fail("invalid", format="ISO 8601, such as 2025-03-03 or 2025-03-03T08:00+02:00")
        plausible(parsed.replace(tzinfo=UTC))
        return parsed


def on_clock(moment: datetime, zone: tzinfo) -> datetime:
    """In UTC, to the millisecond."""
    aware = moment if timezone.is_aware(moment) else moment.replace(tzinfo=zone)
    return aware.astimezone(UTC).replace(microsecond=moment.microsecond // 1000 * 1000)
