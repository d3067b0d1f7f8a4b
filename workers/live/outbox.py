"""Holds a camera's takes in memory until the database and the storage have them."""

import logging
import time
from collections import deque
from collections.abc import Callable

from django.db import connections

from sitemonitor.actions import live
from sitemonitor.actions.live import Take

# About four minutes at 4 Mb/s. Beyond it the oldest video is given up; signals are small, and all are kept.
MAX_VIDEO_BYTES = 128 * 1024**2
RETRY_AFTER_S = 5
UNSAVED_SIGNALS = "What the camera sees cannot be stored, and waits in memory. The database is down or its disk full."
UNSAVED_VIDEO = "The footage cannot be stored. The storage is down or full."
logger = logging.getLogger(__name__)


class Outbox:
    def __init__(self, stored: Callable[[], None]) -> None:
        self._stored, self._retry_at = stored, 0.0
        self._videos: deque[Take] = deque()
        self._signals: deque[Take] = deque()
        self.problem = ""

    def add(self, take: Take) -> None:
        if self._signals:
            self._signals[-1].checkpoint = ""
        self._videos.append(take)
        self._signals.append(take)
        excess = sum(len(one.video) for one in self._videos) - MAX_VIDEO_BYTES
        for one in self._videos:
            if excess > 0:
                excess, one.video = excess - len(one.video), b""

    def send(self, at_once: bool = False) -> bool:
        """Whether nothing is left."""
        if (self._videos or self._signals) and (at_once or time.monotonic() >= self._retry_at):
            waiting = len(self._signals)
            # Video first, so that a cycle has its clip when it shows. But counting goes on without it.
            videos_sent, signals_sent = (
                self._drain(self._videos, _store_video),
                self._drain(self._signals, live.store_signals),
            )
            self.problem = UNSAVED_SIGNALS if not signals_sent else "" if videos_sent else UNSAVED_VIDEO
            self._retry_at = time.monotonic() + RETRY_AFTER_S * bool(self.problem)
            # A connection for each of many cameras would use up what PostgreSQL allows.
            connections.close_all()
            if len(self._signals) < waiting:
                self._stored()
        return not self._videos and not self._signals

    def _drain(self, takes: deque[Take], store: Callable[[Take], None]) -> bool:
        try:
            while takes:
                store(takes[0])
                takes.popleft()
        except Exception:
            if not self.problem:
                logger.exception("Storing from camera %s failed, and is tried again", takes[0].reel.camera.pk)
        return not takes


def _store_video(take: Take) -> None:
    (live.store_video if take.video else live.note_lost_video)(take)
    take.video = b""
