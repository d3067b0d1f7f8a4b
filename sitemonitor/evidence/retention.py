"""Removes footage by age and for space. Signals, figures and corrections stay."""

import errno
import math
import shutil
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, storages
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from sitemonitor.models import Recording, Site
from sitemonitor.models.live import Segment
from sitemonitor.periods import DAY, Period, moment, union
from sitemonitor.schedule import Schedule

# Footage this new is still being reviewed, so even what a sign-off holds goes before it.
FRESH_S = 3 * DAY
# On a large disk that other things have filled, this much free space is enough whatever its share.
AMPLE_BYTES = 50 * 1024**3
# The last hour stays however little space there is: without it, no new cycle would have a clip.
ALWAYS_KEPT_S = 3600
RESERVED_BYTES = 128 * 1024**2


def enforce() -> None:
    now = time.time()
    for live, days in ((True, settings.KEEP_LIVE_DAYS), (False, settings.KEEP_UPLOADS_DAYS)):
        if math.isfinite(days):
            for recording in _unheld(_older_than(now - days * DAY).filter(live=live)):
                remove(recording)
    if math.isfinite(settings.MAX_FOOTAGE_BYTES):
        excess = (Segment.objects.aggregate(size=Sum("size"))["size"] or 0) - settings.MAX_FOOTAGE_BYTES
        _free(excess, _least_needed(now, uploads=False))
    _free(_lacking_bytes(), _least_needed(now, uploads=math.isfinite(settings.KEEP_UPLOADS_DAYS)))


def check_room() -> None:
    """Footage leaves the last of the disk to the database, so that counting goes on."""
    if _on_a_disk() and shutil.disk_usage(settings.MEDIA_ROOT).free < RESERVED_BYTES:
        raise OSError(errno.ENOSPC, "The disk is nearly full")


def _on_a_disk() -> bool:
    return isinstance(storages["default"], FileSystemStorage) and Path(settings.MEDIA_ROOT).exists()


def _lacking_bytes() -> float:
    if not _on_a_disk():
        return 0
    disk = shutil.disk_usage(settings.MEDIA_ROOT)
    return min((disk.used + disk.free) * (1 - settings.MAX_DISK_PERCENT / 100), AMPLE_BYTES) - disk.free


def _free(count: float, recordings: Iterator[Recording]) -> None:
    while count > 0 and (recording := next(recordings, None)):
        count -= remove(recording)


def _least_needed(now: float, uploads: bool) -> Iterator[Recording]:
    kinds = Q() if uploads else Q(live=True)
    yield from _unheld(_older_than(now - FRESH_S).filter(kinds))
    yield from _older_than(now - ALWAYS_KEPT_S).filter(kinds)


def _older_than(epoch_s: float) -> QuerySet[Recording]:
    """An upload's age counts from when it came, so that an old export is not removed as soon as it is read."""
    cutoff = moment(max(0, epoch_s))
    filmed = Q(Exists(Segment.objects.filter(recording=OuterRef("pk")))) | ~Q(file="")
    rows = Recording.objects.filter(filmed, end__lt=cutoff, uploaded_at__lt=cutoff)
    return rows.exclude(status__in=Recording.ACTIVE).defer("checkpoint").order_by("start")


def _unheld(recordings: QuerySet[Recording]) -> Iterator[Recording]:
    signed = cache(_signed_off)
    for recording in recordings.select_related("camera"):
        if not recording.period.shared_s(signed(recording.camera.site_id)):
            yield recording


def _signed_off(site_id: int) -> list[Period]:
    schedule = Schedule(Site.objects.get(pk=site_id))
    days = schedule.site.sign_offs.filter(reopened_at=None).values_list("first_day", "last_day")
    return union(schedule.days_from(*span) for span in days)


def remove(recording: Recording) -> int:
    """The bytes freed. Files go before rows, since a full disk may take no write until they have."""
    files = [segment.file for segment in recording.segments.all()] + [recording.file] * bool(recording.file)
    freed = recording.segments.aggregate(size=Sum("size"))["size"] or 0
    if recording.file and recording.file.storage.exists(str(recording.file.name)):
        freed += recording.file.size
    for file in files:
        file.storage.delete(str(file.name))
    with transaction.atomic():
        recording.segments.all().delete()
        Recording.objects.filter(pk=recording.pk).update(file="", checkpoint="", footage_removed_at=timezone.now())
    return freed
