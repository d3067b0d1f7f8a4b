"""When a file begins: what its name says, and which moment a time on the site's clock is."""

import contextlib
import re
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.utils import timezone

from sitemonitor.models import Camera

# A camera's clock may be this much ahead without anybody knowing.
MAX_AHEAD = timedelta(minutes=10)
DATE = r"(?<!\d)(?P<year>20\d\d)[-_.]?(?P<month>0[1-9]|1[0-2])[-_.]?(?P<day>[0-3]\d)"
TIME = (
    r"(?P<hour>[01]\d|2[0-3]|\d(?=[.:h]\d\d[.:m]))(?P<mark>[-_.:h]?)(?P<minute>[0-5]\d)(?:(?P=mark)|m)(?P<second>[0-5]\d)"
    r"(?:\.?\d{3})?(?!\d)(?:\s?(?P<half>[ap])m(?![a-z]))?"
)
# Only after a T: elsewhere, "-0900" is more often the time at which the file ends.
OFFSET = r"(?P<offset>z(?![a-z])|[+-](?:0\d|1[0-4]):?(?:00|30|45)(?!\d))"
DAY_OR_MONTH_FIRST = r"(?<!\d)(?P<one>\d\d?)[-_.](?P<other>\d\d?)[-_.](?P<year>20\d\d)"
IN_NAME = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        f"{DATE}T{TIME}{OFFSET}",
        rf"{DATE}(?:[-_.T ]{{0,3}}| at ){TIME}(?P<offset>z(?![a-z])|[ _]?utc(?![+-]))?",
        rf"{DAY_OR_MONTH_FIRST}(?:[-_., ]{{1,3}}| at ){TIME}",
    )
]
# Dahua keeps the date in a folder: 2025-03-03/001/dav/08/08.00.00-08.15.00[R][0@0][0].dav
IN_FOLDERS = re.compile(rf".*{DATE}/(?:[^/]*/)*?{TIME}[^/]*\Z", re.IGNORECASE)
EPOCH = re.compile(r"(?<![0-9a-z])(1[5-9]\d{8})(?:\d{3})?(?![0-9a-z])", re.IGNORECASE)


def in_name(path: str) -> datetime:
    """The first time in a file's name, with no zone unless the name has one."""
    name = PurePath(path).name
    for found in filter(None, [*(pattern.search(name) for pattern in IN_NAME), IN_FOLDERS.match(path)]):
        with contextlib.suppress(ValueError):
            return _parsed(found.groupdict())
    if epoch := EPOCH.search(name):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    raise ValidationError("Its name does not say when it begins, as north_20250303_080000.mp4 does.")


def _parsed(parts: dict[str, str]) -> datetime:
    if "one" in parts:
        month, day = sorted([int(parts["one"]), int(parts["other"])])
        if month != day <= 12:
            raise ValidationError("The date in its name may have the day or the month first. Put the year first.")
    else:
        month, day = int(parts["month"]), int(parts["day"])
    hour = int(parts["hour"]) % 12 + 12 * (parts["half"] in "pP") if parts["half"] else int(parts["hour"])
    offset = parts.get("offset") or ""
    zone = "Z" if offset[-1:].isalpha() else offset
    return datetime.fromisoformat(
        f"{parts['year']}-{month:02}-{day:02}T{hour:02}:{parts['minute']}:{parts['second']}{zone}"
    )


def readings(local: datetime, zone: tzinfo) -> list[datetime]:
    """The moments that the site's clock shows a time: two in autumn's repeated hour, none in spring's skipped one."""
    if timezone.is_aware(local):
        return [local]
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    later_s = second.timestamp() - first.timestamp()
    return [first, second] if later_s > 0 else [] if later_s < 0 else [first]


def resolved(started_at: datetime, camera: Camera) -> datetime:
    """In UTC, to the millisecond."""
    found, clock = readings(started_at, camera.site.zone), f"{started_at:%Y-%m-%d %H:%M:%S}"
    if not found:
        raise ValidationError(
            f"The site's clocks skipped {clock}. Check the time, or give it with its offset from UTC."
        )
    if len(found) > 1:
        either = " or ".join(one.isoformat() for one in found)
        raise ValidationError(f"The site's clocks showed {clock} twice. Say which is meant: {either}.")
    if found[0] + timedelta(seconds=camera.clock_offset_s) > timezone.now() + MAX_AHEAD:
        raise ValidationError(f"{clock} is in the future. Check the time, and the camera's clock correction.")
    return found[0].astimezone(UTC).replace(microsecond=started_at.microsecond // 1000 * 1000)
