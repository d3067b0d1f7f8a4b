"""Alerts are found and sent by the web servers, so that they still go out when the queue or the workers are down."""

from datetime import timedelta
from functools import partial

from django.utils import timezone

from sitemonitor.alerts import episodes, outbox, report
from sitemonitor.models import Site
from sitemonitor.models.alerts import Message, Process
from sitemonitor.operations import status
from sitemonitor.operations.repeating import every, safely

CHECK_EVERY_S, SEND_EVERY_S = 30, 5
MESSAGES_KEPT = timedelta(days=90)


def start() -> None:
    status.keep_beating("web")
    # Not at once: cameras are given the time to connect.
    every(CHECK_EVERY_S, check, first_after_s=CHECK_EVERY_S)
    every(SEND_EVERY_S, outbox.send_due)


def check() -> None:
    now = timezone.now()
    safely(partial(episodes.check_disks, now.timestamp()))
    for site in Site.objects.all():
        for step in (episodes.check, report.post_if_due):
            safely(partial(step, site, now.timestamp()))
    Process.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
    Message.objects.filter(made_at__lt=now - MESSAGES_KEPT).delete()
