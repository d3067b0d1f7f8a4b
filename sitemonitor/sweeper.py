"""Queues again the work whose message or worker was lost. Tasks are safe to run twice, so it need not be sure."""

import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from sitemonitor import tasks
from sitemonitor.models import Job, Recording, Site
from sitemonitor.periods import DAY
from sitemonitor.timeline.recount import Backlog

SILENT_FOR = timedelta(minutes=3)
WORKER_STOPPED = "The worker stopped during this job, perhaps for lack of memory. Your labels are kept; start it again."


def sweep(silent_for: timedelta = SILENT_FOR) -> None:
    now = timezone.now()
    silent = Recording.objects.filter(status__in=Recording.ACTIVE, heartbeat__lte=now - silent_for)
    for recording_id, ticket in silent.order_by("pk").values_list("pk", "ticket"):
        Recording.objects.filter(pk=recording_id).update(heartbeat=now)
        tasks.queue("analyze", recording_id, ticket)
    jobs = Job.objects.filter(heartbeat__lte=now - silent_for)
    jobs.filter(status=Job.Status.RUNNING).update(status=Job.Status.FAILED, note=WORKER_STOPPED)
    for job_id in jobs.filter(status=Job.Status.QUEUED).order_by("pk").values_list("pk", flat=True):
        Job.objects.filter(pk=job_id).update(heartbeat=now)
        tasks.queue("teach", job_id)
    for site in Site.objects.all():
        if Backlog(site).exists():
            tasks.queue("recount", site.pk)


def resume() -> None:
    """For a server that has just started: none of its work can be under way."""
    sweep(timedelta(0))
    for leftover in settings.FILE_UPLOAD_TEMP_DIR.rglob("*"):
        if leftover.is_file() and leftover.stat().st_mtime < time.time() - DAY:
            leftover.unlink()
    for site in Site.objects.filter(simulated=True, cameras__isnull=False, cameras__recordings=None):
        tasks.queue("film_demo", site.pk)
