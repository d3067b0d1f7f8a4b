"""Removes footage by age and for space. Signals, figures and corrections stay.

Footage that goes for space leaves an album of stills. That lasts as long as the footage was meant to: for good while
its day is signed off. It is made for open days too, since a month is signed off long after a small disk has filled.
"""

import contextlib
import logging
import math
import shutil
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from sitemonitor.cameras import disk
from sitemonitor.cameras.models import Recording, Segment
from sitemonitor.core.locks import alone
from sitemonitor.core.periods import DAY, Period, moment, union
from sitemonitor.evidence import albums
from sitemonitor.evidence.models import Album
from sitemonitor.sites.models import Site
from sitemonitor.sites.schedule import Schedule

# Footage this new is still being reviewed, so even what a sign-off holds goes before it.
FRESH_S = 3 * DAY
# On a large disk that other things have filled, this much free space is enough whatever its share.
AMPLE_BYTES = 50 * 1024**3
# The last hour stays however little space there is: without it, no new cycle would have a clip.
ALWAYS_KEPT_S = 3600
# Days are reopened to be looked at again, so their footage is not let go at once.
HELD_AFTER_REOPENING = timedelta(days=30)
logger = logging.getLogger(__name__)


@alone("retention")
def remove_old() -> None:
    """Removes the footage and the albums that are past their age, unless a sign-off holds them."""
    now = time.time()
    for live, days in ((True, settings.KEEP_LIVE_DAYS), (False, settings.KEEP_UPLOADS_DAYS)):
        if math.isfinite(days):
            expired = _older_than(now - days * DAY).filter(live=live)
            for pk in _unheld(_with_footage(expired)):
                _remove(pk)
            for pk in _unheld(expired.exclude(album=None)):
                Album.objects.filter(recording=pk).delete()


@alone("retention")
def make_room() -> None:
    """Removes footage until live video is within its limit and the disk has its free space."""
    now = time.time()
    if math.isfinite(settings.MAX_FOOTAGE_BYTES):
        excess = (Segment.objects.aggregate(size=Sum("size"))["size"] or 0) - settings.MAX_FOOTAGE_BYTES
        _free(excess, _least_needed(now, uploads=False))
    _free(_lacking_bytes(), _least_needed(now, uploads=math.isfinite(settings.KEEP_UPLOADS_DAYS)))


def _lacking_bytes() -> float:
    """How much must go for the disk to have its free space. It is negative where there is room to spare."""
    if not disk.holds_footage():
        return 0
    usage = shutil.disk_usage(settings.MEDIA_ROOT)
    free_share = 1 - settings.MAX_DISK_PERCENT / 100
    wanted_bytes = min((usage.used + usage.free) * free_share, AMPLE_BYTES)
    return wanted_bytes - usage.free


def _free(lacking_bytes: float, recording_ids: Iterator[int]) -> None:
    if lacking_bytes <= 0:
        return
    for pk in recording_ids:
        lacking_bytes -= _leave_stills(pk)
        if lacking_bytes <= 0:
            return


def _leave_stills(pk: int) -> int:
    """Leaves only its stills, and returns the bytes freed. Signed-off footage stays until those are stored."""
    recording = Recording.objects.filter(pk=pk).first()
    try:
        taken = albums.make(recording) if recording else 0
    except Exception:  # Most likely the disk has no room at all. Footage that no sign-off holds must still go.
        logger.exception("No stills could be kept of recording %s", pk)
        return sum(map(_remove, _unheld(Recording.objects.filter(pk=pk))))
    return _remove(pk) - taken


def _least_needed(now: float, uploads: bool) -> Iterator[int]:
    """The ids of recordings in the order in which they go: old ones that no sign-off holds, then any, oldest first."""
    kinds = Q() if uploads else Q(live=True)
    yield from _unheld(_with_footage(_older_than(now - FRESH_S).filter(kinds)))
    yield from _with_footage(_older_than(now - ALWAYS_KEPT_S).filter(kinds)).values_list("pk", flat=True)


def _with_footage(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    return recordings.filter(Recording.with_video())


def _older_than(epoch_s: float) -> QuerySet[Recording]:
    """An upload's age counts from when it came, so that an old export is not removed as soon as it is read."""
    cutoff = moment(max(0, epoch_s))
    rows = Recording.objects.filter(end__lt=cutoff, uploaded_at__lt=cutoff)
    return rows.exclude(status__in=Recording.ACTIVE).order_by("start")


def _unheld(recordings: QuerySet[Recording]) -> Iterator[int]:
    """The ids of the recordings that no sign-off holds."""
    signed = cache(_signed_off)
    for pk, site_id, start, end in recordings.values_list("pk", "camera__site", "start", "end"):
        period = Period.of(start, end)
        if not any(period.overlaps(held) for held in signed(site_id)):
            yield pk


def _signed_off(site_id: int) -> list[Period]:
    schedule = Schedule(Site.objects.get(pk=site_id))
    holding = schedule.site.sign_offs.exclude(reopened_at__lt=timezone.now() - HELD_AFTER_REOPENING)
    return union(schedule.days_from(*span) for span in holding.values_list("first_day", "last_day"))


def _remove(pk: int) -> int:
    """Removes a recording's footage, and returns the bytes freed.

    Files go before rows, since a full disk may take no write until they have gone.
    """
    row = Recording.objects.filter(pk=pk)
    recording = row.exclude(status__in=Recording.ACTIVE).first()
    if not recording:
        return 0
    freed = recording.segments.aggregate(size=Sum("size"))["size"] or 0
    if recording.file and recording.file.storage.exists(str(recording.file.name)):
        freed += recording.file.size
    delete_files(recording)
    with transaction.atomic():
        recording.segments.all().delete()
        row.update(file="", checkpoint="", footage_removed_at=timezone.now())
    return freed


def delete_files(recording: Recording) -> None:
    """Deletes its video. A live one's whole folder goes, since a crash may have left a segment with no row."""
    if recording.file:
        default_storage.delete(str(recording.file.name))
    if recording.live:
        with contextlib.suppress(FileNotFoundError):
            _, names = default_storage.listdir(recording.folder)
            for name in names:
                default_storage.delete(f"{recording.folder}/{name}")
            default_storage.delete(recording.folder)
