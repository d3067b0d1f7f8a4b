"""Opens a video and decodes only the frames that are needed, by their timestamps."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from recognition.errors import BadInput

# No playlists or image patterns: those would open other files or addresses.
FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,gif,ogg,dhav,mxf,h264,hevc"
RAW = ("h264", "hevc")
INDEXED = ("mov", "matroska")  # seeking is exact in these
SKIPPABLE = {"h264", "hevc", "mpeg4", "mpeg2video", "mjpeg", "vp8", "vp9"}  # a key frame needs no earlier frame
MAX_PIXELS = 8192 * 4608
MAX_DURATION_S = 7 * 24 * 3600
MAX_GROUP_S, MAX_GROUP_PACKETS = 12, 3000
MIN_FPS, MAX_FPS = 0.2, 240
WORKING_SIDE = 1920
NO_PICTURE = "the video is damaged: no picture can be decoded"


class NeedsRate(BadInput):
    """The file has no timestamps. It can be read once the user gives its frame rate."""


@dataclass(frozen=True)
class VideoInfo:
    duration_s: float | None
    width: int
    height: int
    created_at: datetime | None


@dataclass(frozen=True)
class Frame:
    time: float
    picture: np.ndarray  # upright BGR with square pixels
    key: bool = False


@dataclass(frozen=True)
class Group:
    """Packets from one key frame up to the next, or a part of them where key frames are rare."""

    packets: list[av.Packet]
    times: list[float]
    end_s: float
    continued: bool = False  # the next group needs this one decoded whole
    last: bool = False


Chooser = Callable[[Group], list[float]]


class Video:
    def __init__(self, container: InputContainer, fps: float | None = None) -> None:
        streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise BadInput("the file holds no video")
        self._fps = fps if container.format.name in RAW else None
        if container.format.name in RAW and fps is None:
            raise NeedsRate("a raw stream has no timestamps; give the frame rate that the camera recorded at")
        if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
            raise BadInput(f"the frame rate must be from {MIN_FPS} to {MAX_FPS} a second")
        self._container, self._stream = container, streams[0]
        if self._stream.codec_context is None:
            raise BadInput("the video's codec is not supported")
        self._codec = self._stream.codec_context
        if self._codec.width * self._codec.height > MAX_PIXELS:
            raise BadInput(f"the picture is {self._codec.width}x{self._codec.height}; the limit is 8192x4608")
        self._codec.thread_type, self._codec.options = "AUTO", {"max_pixels": str(MAX_PIXELS)}
        self._tick = float(self._stream.time_base or 0)
        self._indexed = container.format.name.startswith(INDEXED)
        stated = (
            self._stream.duration * self._tick if self._stream.duration else (container.duration or 0) / av.time_base
        )
        self.stated_duration_s = None if self._fps else stated or None
        if self._indexed and stated > MAX_DURATION_S:
            raise BadInput("the video is longer than the limit of 7 days")
        self.end_s = 0.0  # how far it has been read
        self._damaged = (0.0, 0.0)  # the latest stretch whose pictures are not to be trusted

    @property
    def cut_off(self) -> bool:
        """Once read to its end: whether the header promised more. Other formats' lengths are only estimates."""
        promised = self._indexed or self._container.format.name == "avi"
        return promised and (self.stated_duration_s or 0) > self.end_s + 2

    @property
    def created_at(self) -> datetime | None:
        with suppress(KeyError, ValueError):
            moment = datetime.fromisoformat(self._container.metadata["creation_time"])
            if moment.year >= 2000:  # a recorder with no clock writes 1904 or 1970
                return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return None

    def frames(
        self, choose: Chooser = lambda group: group.times, start_s: float = 0, side: int = WORKING_SIDE
    ) -> Iterator[Frame]:
        """The frames that `choose` picks from each group, from `start_s` on, at most `side` pixels wide or high."""
        for group in self._groups(start_s):
            wanted = {time for time in choose(group) if time >= start_s}
            for time, frame in self._decode(group, wanted):
                yield Frame(time, self._upright(frame, side), bool(frame.key_frame))
            self.end_s = group.end_s

    def _decode(self, group: Group, wanted: set[float]) -> Iterator[tuple[float, av.VideoFrame]]:
        needed = max((i + 1 for i, time in enumerate(group.times) if time in wanted), default=0)
        packets: list[av.Packet | None] = [*group.packets] if group.continued else [*group.packets[:needed], None]
        for packet, time in zip(packets, [*group.times, group.end_s], strict=False):
            if packet is not None:
                packet.opaque = (time, time in wanted)
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                frames = []
                self._note_damage(time, group.end_s)
            for frame in frames:
                shown, picked = cast(tuple[float, bool], frame.opaque or (time, False))
                if frame.is_corrupt:
                    self._note_damage(shown, group.end_s)
                # Until the next key frame, pictures are built on the damaged one.
                if picked and not self._damaged[0] <= shown < self._damaged[1]:
                    yield shown, frame
        if not group.continued:
            self._codec.flush_buffers()

    def _note_damage(self, start: float, end: float) -> None:
        self._damaged = (min(start, self._damaged[0]) if start < self._damaged[1] else start, end)

    def _groups(self, start_s: float) -> Iterator[Group]:
        packets: list[av.Packet] = []
        times: list[float] = []
        self._codec.copy_opaque = True
        for time, packet in self._packets(start_s):
            fresh = packet.is_keyframe and self._codec.name in SKIPPABLE
            if packets and (fresh or time - times[0] > MAX_GROUP_S or len(packets) >= MAX_GROUP_PACKETS):
                yield Group(packets, times, time, continued=not fresh)
                packets, times = [], []
            packets.append(packet)
            times.append(time)
        if packets:
            shown_s = (packets[-1].duration or 0) * self._tick or (max(times) - min(times)) / len(times)
            yield Group(packets, times, round(max(times) + shown_s, 4), last=True)

    def _packets(self, start_s: float) -> Iterator[tuple[float, av.Packet]]:
        origin, latest = self._stream.start_time, -math.inf
        if self._indexed and origin is not None and start_s > 0:
            self._container.seek(origin + int(max(0, start_s - MAX_GROUP_S) / self._tick), stream=self._stream)
        with suppress(av.FFmpegError):  # a cut-off file ends here, and its readable part counts
            for n, packet in enumerate(self._container.demux(self._stream)):
                stamp = packet.dts if packet.pts is None else packet.pts
                if self._fps:
                    stamp = round(n / self._fps / self._tick)
                if stamp is None or not packet.size:
                    continue
                origin = stamp if origin is None else origin
                if (stamp - origin) * self._tick < latest - MAX_GROUP_S:  # the recorder's clock was set back
                    origin = stamp - round(latest / self._tick) - (packet.duration or 1)
                time = round((stamp - origin) * self._tick, 4)
                latest = max(latest, time)
                if time > MAX_DURATION_S:
                    raise BadInput("the video's timestamps run past the limit of 7 days")
                yield time, packet

    def _upright(self, frame: av.VideoFrame, side: int) -> np.ndarray:
        width = frame.width * float(self._stream.sample_aspect_ratio or 1)
        scale = min(1, side / max(width, frame.height))
        picture = frame.to_ndarray(
            width=max(2, round(width * scale)), height=max(2, round(frame.height * scale)), format="bgr24"
        )
        return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))


@contextmanager
def open_video(path: Path | str, fps: float | None = None) -> Iterator[Video]:
    """`fps` dates the frames of a raw stream. A file with timestamps of its own goes by those."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise BadInput(error.strerror) from None
    with file:
        head = file.read(12)
        if not head:
            raise BadInput("the file is empty")
        file.seek(0)
        try:
            container = av.open(
                file,
                "r",
                metadata_errors="replace",
                container_options={"format_whitelist": FORMATS, "protocol_whitelist": "none"},
            )
        except (av.FFmpegError, OSError):
            if head[4:8] == b"ftyp":
                raise BadInput(
                    "the MP4's index is missing or damaged: the recording or its copy was interrupted"
                ) from None
            raise BadInput("not a video, or too damaged to open") from None
        with container:
            yield Video(container, fps)


def probe(path: Path | str, fps: float | None = None) -> VideoInfo:
    with open_video(path, fps) as video:
        height, width = _first(video, 0).shape[:2]
        return VideoInfo(video.stated_duration_s, width, height, video.created_at)


def still(path: Path | str, at_s: float, fps: float | None = None) -> np.ndarray:
    """The first readable picture from a moment on, or the last one of a video that ends sooner."""
    with open_video(path, fps) as video:
        return _first(video, at_s)


def _first(video: Video, at_s: float) -> np.ndarray:
    def choose(group: Group) -> list[float]:
        return sorted(t for t in group.times if t >= at_s)[:1] or [max(group.times)] * group.last

    for frame in video.frames(choose, max(0, min(at_s, video.stated_duration_s or at_s) - 1)):
        return frame.picture
    raise BadInput(NO_PICTURE)
