"""What was uploaded and the signals read from it. Everything else can be derived from these."""

import math
import uuid
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from recognition.io.pictures import Polygon
from recognition.io.video.reader import MAX_FPS, MIN_FPS
from recognition.signals import Signals
from recognition.vision import rotation
from sitemonitor.cameras.models.cameras import VIDEO_TRACKS, Camera, Turn, Zone
from sitemonitor.core.errors import Conflict
from sitemonitor.core.models import Spanning, between, plausible
from sitemonitor.core.periods import Period
from sitemonitor.ingest import starts
from sitemonitor.ingest.models import IncomingFile, Upload
from sitemonitor.model_registry.models import SOURCE_DIGITS, ModelSet
from sitemonitor.sites.models import Machine

FRAME_RATES = between(MIN_FPS, MAX_FPS)
# A camera that is back within this time goes on with the recording that it was making.
MAX_LIVE_GAP_S = 120


def stored_name(recording: "Recording", _name: str) -> str:
    return f"recordings/{recording.camera_id}/{uuid.uuid4().hex}"


def _as_drawn(polygons: list[Polygon]) -> list[Polygon]:
    """Returns stored polygons with each corner as a tuple again, since JSON gives it back as a list."""
    return [[(x, y) for x, y in polygon] for polygon in polygons]


class Recording(IncomingFile):
    """An uploaded video and the job of reading it, or up to an hour from a live camera.

    An upload's `start` is `started_at` with the camera's clock corrected. Live video goes by the worker's clock.
    """

    path_to_site = "camera__site"
    UPLOAD_FIELD = "recording"

    camera = models.ForeignKey(Camera, models.PROTECT, related_name="recordings")
    file = models.FileField(upload_to=stored_name)
    sha256 = models.CharField(max_length=64, db_index=True)
    started_at = models.DateTimeField(validators=[plausible], help_text="By the camera's own clock.")
    fps = models.FloatField(
        null=True, blank=True, validators=FRAME_RATES, help_text="Only for a raw H.264 or H.265 file, which has none."
    )
    video_track = models.IntegerField(
        null=True, blank=True, validators=VIDEO_TRACKS, help_text="Only where the file holds several videos: which one."
    )
    video_tracks = models.JSONField(
        default=list, db_default=[], help_text="The `number` and `description` of each that holds footage."
    )
    turn = models.IntegerField(
        choices=Turn, default=0, db_default=0, help_text="Degrees clockwise, as it is read and as its clips show it."
    )
    turn_noticed = models.BooleanField(default=False, db_default=False, help_text="Its pictures told which way is up.")
    live = models.BooleanField(default=False, db_default=False, help_text="Its footage is in segments, not in a file.")
    # Live recordings that share this were followed without a break, so a track's number means the same in each.
    watched_since = models.DateTimeField(null=True)
    footage_removed_at = models.DateTimeField(null=True, help_text="Since when some or all of its video is gone.")
    # The two defaults differ so that what was stored before there was thinning is never thinned.
    awaits_thinning = models.BooleanField(default=True, db_default=False, help_text="It means nothing for an upload.")

    checkpoint = models.TextField(blank=True)
    needs_binding = models.BooleanField(default=False)

    # The models of the reading in progress, fixed when it starts. No set means the shipped ones.
    model_set = models.ForeignKey(ModelSet, models.RESTRICT, null=True, related_name="+")
    reading_with = models.CharField(max_length=100, blank=True)
    reading_without = models.JSONField(default=list)
    # Those of the reading that counts.
    model_name = models.CharField(max_length=100, blank=True, help_text="The set of models that read it.")
    read_with = models.CharField(max_length=100, blank=True, help_text="The start of each model file's SHA-256.")
    read_without = models.JSONField(default=list, help_text="The ignore zones, in which no excavator was followed.")

    class Meta:
        ordering = ["-start", "-pk"]
        indexes = [
            models.Index(fields=["camera", "end"]),
            models.Index(fields=["camera", "status"]),
            models.Index(fields=["camera", "end"], condition=models.Q(needs_binding=True), name="unbound_recordings"),
            models.Index(fields=["camera", "end"], condition=~models.Q(warnings=[]), name="warned_recordings"),
            models.Index(
                fields=["end"], condition=models.Q(live=True, awaits_thinning=True), name="recordings_to_thin"
            ),
        ]

    def clean_up(self) -> None:
        """Drops what an unfinished reading has stored. The tracks of an earlier, complete one stay."""
        self.discard_shards()
        self.tracks.filter(complete=False).delete()

    def discard_shards(self, until_s: float = math.inf) -> None:
        """Deletes the shards that end by `until_s`. Each is locked first, so that no piece is added to it meanwhile."""
        for shard in self.shards.select_for_update().defer("checkpoint"):
            if shard.until_s <= until_s:
                shard.delete()

    @classmethod
    def in_use(cls) -> models.Q:
        """Selects those that are counted or about to be. If reading one again fails, its first tracks stand."""
        read = Track.objects.filter(recording=models.OuterRef("pk"), complete=True)
        return models.Q(status__in=[*cls.ACTIVE, cls.Status.DONE]) | models.Q(models.Exists(read))

    @classmethod
    def with_video(cls) -> models.Q:
        """Selects those that have any video left. A live one keeps the rest when a piece could not be stored."""
        with_segments = cls.objects.filter(pk=models.OuterRef("pk"), segments__isnull=False)
        return models.Q(footage_removed_at=None) | models.Q(models.Exists(with_segments))

    @property
    def has_video(self) -> bool:
        """Whether `with_video` selects it."""
        return not self.footage_removed_at or self.segments.exists()

    @property
    def source(self) -> str:
        """Names the footage, also after it is deleted and uploaded again."""
        return self.sha256[:SOURCE_DIGITS]

    @property
    def misses_work(self) -> bool:
        """Whether it was read with an ignore zone that no longer holds. Only reading it again shows what is there."""
        holding = self.camera.polygons(Zone.Kind.IGNORE, self.end)
        return any(polygon not in holding for polygon in _as_drawn(self.read_without))

    @property
    def takes_fps(self) -> bool:
        return bool(self.fps) or "frame rate" in self.error

    @property
    def takes_video_track(self) -> bool:
        """Whether it has another video track to choose, and no figure rests on this one."""
        others = any(choice["number"] != self.video_track for choice in self.video_tracks)
        return others and not self.is_counted

    @property
    def is_turned_otherwise(self) -> bool:
        """Whether it was read with another turn than an admin has since set for its camera."""
        return self.camera.turn not in (None, self.turn)

    def ignore_zones(self) -> list[Polygon]:
        """The ignore zones at its start, on the picture as it is turned for reading."""
        return rotation.polygons(self.camera.polygons(Zone.Kind.IGNORE, self.start), self.turn)

    def with_ignore_zones(self, polygons: list[Polygon], at: datetime) -> list[Polygon]:
        """Returns these polygons, followed by those of the camera's ignore zones at a moment that they lack."""
        known = _as_drawn(polygons)
        return known + [polygon for polygon in self.camera.polygons(Zone.Kind.IGNORE, at) if polygon not in known]

    @property
    def has_picture(self) -> bool:
        """Whether a still can be taken from its video."""
        is_readable = self.live or self.status == self.Status.DONE
        return is_readable and not self.footage_removed_at and self.end > self.start

    @property
    def is_growing(self) -> bool:
        """Whether a live camera may still add to it."""
        return self.live and abs(timezone.now() - self.end) < timedelta(seconds=MAX_LIVE_GAP_S + 60)

    @property
    def folder(self) -> str:
        """Where a live recording's segments are stored."""
        return f"live/{self.camera_id}/{self.start:%Y-%m-%d-%H%M%S}-{self.sha256[:8]}"

    # What `ingest.intake` asks of each kind of file. `IncomingFile` describes these.

    @property
    def owner(self) -> Camera:
        return self.camera

    @property
    def start_clock(self) -> Camera:
        return self.camera

    @property
    def is_counted(self) -> bool:
        return self.tracks.filter(complete=True).exists()

    @classmethod
    def from_upload(cls, upload: Upload) -> Self:
        said = {name: getattr(upload, name) for name in ("camera", "started_at", "fps", "video_track")}
        return cls(uploaded_by=upload.user, **said)

    def default_start(self) -> datetime:
        return starts.in_name(self.name)

    def prepare(self) -> None:
        self.clean_fields(exclude={field.name for field in self._meta.fields} - {"fps", "video_track"})
        self.start = self.end = self._true_start()

    def _true_start(self) -> datetime:
        return self.started_at + timedelta(seconds=self.camera.clock_offset_s)

    def copies(self) -> models.QuerySet[Self]:
        same_machines = models.Q(camera=self.camera) | models.Q(camera__machines__in=self.camera.machines.all())
        return type(self).objects.filter(self.in_use(), same_machines, sha256=self.sha256).exclude(pk=self.pk)

    def check_copy(self, copy: Self) -> None:
        if copy.camera_id == self.camera_id and self.video_track not in (None, copy.video_track):
            raise Conflict(
                _("This file is already here as “%(copy)s”. Its other video tracks belong to other cameras.")
                % {"copy": copy}
            )

    def check_idle(self) -> None:
        super().check_idle()
        if self.is_growing:
            raise Conflict(_("“%(name)s” is still being recorded.") % {"name": self})

    def check_movable(self) -> None:
        if self.live:
            raise Conflict(_("Live video is dated by the server's clock, and cannot be moved."))

    def check_readable_again(self, changes: dict[str, Any]) -> None:
        if self.footage_removed_at:
            raise Conflict(
                _("“%(name)s” cannot be read again, because its video is gone. Its figures stand.") % {"name": self}
            )
        if "video_track" in changes:
            self._check_other_track(changes["video_track"])

    def _check_other_track(self, number: int) -> None:
        if self.live:
            raise Conflict(_("A live recording holds one video track."))
        if self.is_counted:
            raise Conflict(
                _(
                    "“%(name)s” was counted from video track %(video_track)s, which is its evidence. "
                    "To count another, delete it and upload the file again."
                )
                % {"name": self, "video_track": self.video_track}
            )
        numbers = [choice["number"] for choice in self.video_tracks]
        if numbers and number not in numbers:  # A file that has not been opened yet lists none.
            listed = get_text_list([str(one) for one in numbers], _("or"))
            raise ValidationError(
                _("“%(name)s” has no video track %(number)s with footage. Choose %(listed)s.")
                % {"name": self, "number": number, "listed": listed}
            )

    def rewind(self) -> None:
        self.clean_up()
        self.checkpoint = ""
        self.fully_read = False

    def move_to_start(self) -> None:
        shift = self._true_start() - self.start
        moved = {"start": models.F("start") + shift, "end": models.F("end") + shift}
        Chunk.objects.filter(track__recording=self).update(**moved)
        self.tracks.update(**moved)
        self.start += shift
        self.end += shift
        self.needs_binding = True


class Track(Spanning):
    """One excavator followed through one recording. It is cut in two where the camera's machines or zones change."""

    path_to_site = "recording__camera__site"

    class Binding(models.TextChoices):
        NONE = "none", gettext_lazy("Not assigned")
        PERSON = "person", gettext_lazy("Named by a person")
        ZONE = "zone", gettext_lazy("By its work area")
        ONLY = "only", gettext_lazy("The camera's only machine")
        CONTINUED = "continued", gettext_lazy("Continues the previous file")
        IGNORED = "ignored", gettext_lazy("Left out")

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="tracks")
    number = models.IntegerField()
    # A track counts once its file is fully read. Until then, the tracks of the reading before it stand.
    complete = models.BooleanField(default=False)
    machine = models.ForeignKey(Machine, models.PROTECT, null=True, related_name="tracks")
    binding = models.CharField(max_length=10, choices=Binding, blank=True)
    box = models.JSONField(default=list)
    first_box = models.JSONField(default=list)
    last_box = models.JSONField(default=list)
    # Where it stood from time to time: for each move, the seconds since `start` and then the box.
    path = models.JSONField(default=list, db_default=[])

    class Meta:
        ordering = ["start", "pk"]
        indexes = [models.Index(fields=["machine", "end"])]

    def __str__(self) -> str:
        return self.machine.name if self.machine else f"Unassigned {self.number + 1}"

    @property
    def title(self) -> str:
        """Its name in the reader's language. Clips are shared between readers, and keep the English one."""
        return self.machine.name if self.machine else _("Unassigned %(number)s") % {"number": self.number + 1}

    def signals(self, period: Period) -> Signals:
        """The samples within a period, in epoch seconds."""
        chunks = self.chunks.filter(end__gte=period.start, start__lte=period.end)
        return Chunk.joined(chunks).between(period.start_s, period.end_s)


class Chunk(Spanning):
    """Samples of a track, timed from `start`, so that correcting a clock rewrites none of them."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="chunks", db_index=False)
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["track", "end"])]

    @classmethod
    def of(cls, track: Track, signals: Signals) -> "Chunk":
        span = Period(signals.time[0], signals.time[-1])
        data = signals.shifted(-span.start.timestamp()).to_bytes()
        return cls(track=track, start=span.start, end=span.end, data=data)

    @staticmethod
    def joined(chunks: Iterable["Chunk"]) -> Signals:
        return Signals.join(Signals.from_bytes(bytes(c.data)).shifted(c.start.timestamp()) for c in chunks)
