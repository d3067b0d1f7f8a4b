"""Looks at a camera's frames as at a file's, and cuts what it sees into takes."""

from dataclasses import dataclass
from datetime import datetime

from recognition.cycles.rules import Rules
from recognition.signals import MAX_GAP_S, Signals
from recognition.video.decoding import BLANK
from recognition.video.live import Feed, Received
from recognition.video.reader import Frame, Group
from recognition.video.sampling import frames_of
from recognition.video.sightings import Eyes
from recognition.video.view import Faults, usable
from recognition.video.watcher import Watcher
from sitemonitor.actions.live import Reel, Take
from sitemonitor.models import Camera, ModelSet, Zone
from sitemonitor.models.cameras import Polygon
from sitemonitor.models.footage import MAX_LIVE_GAP_S
from sitemonitor.periods import HOUR, Period, moment
from sitemonitor.teaching import model_sets
from sitemonitor.timeline.binding import REMEMBERED_S
from workers.live.news import News

# With no news, a take ends after this long. Each take costs a recount, and a crash loses the one under way.
TAKE_S = 30
# Video dated this much before what has been seen is no repeat of it: the clock was set back.
MAX_OVERLAP_S = 30


@dataclass(frozen=True)
class Setup:
    camera: Camera
    models: ModelSet
    ignore: list[Polygon]
    rules: Rules

    @classmethod
    def of(cls, camera: Camera) -> "Setup":
        return cls(camera, ModelSet.active(camera), camera.polygons(Zone.Kind.IGNORE), camera.site.rules)

    def needs_restart(self, new: "Setup") -> bool:
        return (self.camera.url, self.models.pk) != (new.camera.url, new.models.pk)


class Follower:
    """It outlasts connections. A new one goes on from the camera's last checkpoint, and so keeps its track numbers."""

    def __init__(self, setup: Setup, eyes: Eyes, now: datetime) -> None:
        self.setup, self._eyes, self._read_with = setup, eyes, model_sets.fingerprints(eyes)
        ends = (moment(now.timestamp() - REMEMBERED_S), moment(now.timestamp() + MAX_OVERLAP_S))
        recent = setup.camera.recordings.filter(end__range=ends, fully_read=True)
        last = recent.exclude(watched_since=None).exclude(checkpoint="").order_by("-end").first()
        self._watcher = Watcher.restore(last.checkpoint) if last else Watcher()
        self._watched_since = last and last.watched_since or now
        self._end_s = last.period.end_s if last else 0.0
        self._reel: Reel | None = None
        self._form: object = None
        self._before: Frame | None = None
        self._groups: list[Group] = []
        self._signals: dict[int, Signals] = {}
        self._news: dict[int, News] = {}
        self._has_news = False
        self.picture_s = 0.0  # of the latest picture that was neither frozen nor damaged

    def is_ahead_of(self, now: datetime) -> bool:
        return self._end_s > now.timestamp() + MAX_OVERLAP_S

    def see(self, feed: Feed, group: Received) -> Take | None:
        if not self._groups and group.times[0] < self._end_s - 0.001:  # a new connection may date it a little earlier
            return None
        self._forget(group.times[0] - REMEMBERED_S)
        self._groups.append(group)
        self._look_through(feed, group)
        # Waiting for the rest of its group would show each cycle that much later.
        if group.next_key and not self._watcher.resting:
            self._look_through(feed, group.next_key)
        for number, signals in self._watcher.hand_over().items():
            self._signals[number] = Signals.join([self._signals.get(number, Signals()), signals])
            self._has_news |= self._news.setdefault(number, News()).is_in(signals, self.setup.rules)
        length_s = group.end_s - self._groups[0].times[0]
        # Where key frames are rare a take waits for one, but not for ever.
        due = length_s >= 4 * TAKE_S if group.continued else self._has_news or length_s >= TAKE_S
        return self.cut(feed) if due or group.last else None

    def _look_through(self, feed: Feed, group: Group) -> None:
        for frame in frames_of(feed.video, group):
            if self._watcher.time is None or frame.time > self._watcher.time:
                self._look(frame)

    def _look(self, frame: Frame) -> None:
        follows = self._before and frame.time - self._before.time <= MAX_GAP_S
        self._watcher.see(self._eyes, frame, self._before if follows else None, self.setup.ignore)
        self._before = frame
        seen = frame.time - self._watcher.faults.usable_s <= MAX_GAP_S
        if seen or (frame.picture is not BLANK and not usable(frame, None)):  # a dark picture is no fault
            self.picture_s = frame.time

    def cut(self, feed: Feed) -> Take | None:
        groups, signals = self._groups, self._signals
        self._groups, self._signals, self._has_news = [], {}, False
        if not groups:
            return None
        period = Period(groups[0].times[0], groups[-1].end_s)
        reel, self._end_s = self._reel_for(period, feed.form), period.end_s
        # Nights and gaps are no news on a live camera.
        advice = Faults(far_s=self._watcher.faults.far_s).advice()
        return Take(reel, period, feed.as_file(groups, reel.start_s), signals, self._watcher.checkpoint(), advice)

    def _reel_for(self, period: Period, form: object) -> Reel:
        reel, start_s = self._reel, period.start_s
        if (
            not reel
            or form != self._form
            or reel.start_s // HOUR != start_s // HOUR
            or start_s - self._end_s > MAX_LIVE_GAP_S
        ):
            self._watcher.faults = Faults(usable_s=self._watcher.faults.usable_s)
            reel = Reel(self.setup.camera, start_s, self._watched_since, self._read_with, str(self.setup.models))
        self._reel, self._form = reel, form
        return reel

    def _forget(self, before_s: float) -> None:
        tracker = self._watcher.tracker
        tracker.tracks = [track for track in tracker.tracks if track.seen_s >= before_s]
        self._news = {track.number: self._news[track.number] for track in tracker.tracks if track.number in self._news}
