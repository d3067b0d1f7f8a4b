"""Opens a video and decodes only the frames that are needed, by their timestamps."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from recognition.errors import BadInput
from recognition.video.decoding import BLANK, MAX_PIXELS, OPTIONS, GroupDecoder, KeyDecoder, Shape
from recognition.video.frames import Frame as Frame
from recognition.video.frames import Group as Group
from recognition.video.pictures import runs_on
from recognition.video.timing import WITNESSES, Clock, Dated, by_index, stamps
from recognition.video.view import clock

# No playlists or image patterns: those would open other files or addresses.
FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,gif,ogg,dhav,mxf,h264,hevc"
RAW = ("h264", "hevc")
INDEXED = ("mov", "matroska")  # seeking is exact in these
WRAPPING = ("mpegts", "mpeg")  # their clock turns over every 26.5 hours, so a step back can read as one forward
SKIPPABLE = {"h264", "hevc", "mpeg4", "mpeg2video", "vp8", "vp9"}  # a key frame needs no earlier frame
SELF_CONTAINED = {"h264", "hevc"}  # and nothing from the container but their header
PROVIDER = "SiteMonitor"  # the `service_provider` of the transport streams that we record
MAX_DURATION_S = 7 * 24 * 3600
LONGEST_GAP_S = 12 * 3600  # in a file whose clock cannot be trusted
MAX_GROUP_S, MAX_GROUP_PACKETS, MAX_GROUP_BYTES = 12, 3000, 64 * 2**20
MIN_FPS, MAX_FPS = 0.5, 240
WORKING_SIDE = 1920
NO_PICTURE = "the video is damaged: no picture can be decoded"
TOO_LONG = "the video is longer than the limit of 7 days"


class NeedsRate(BadInput):
    """The file has no timestamps. It can be read once the user gives its frame rate."""


@dataclass(frozen=True)
class VideoInfo:
    duration_s: float | None
    width: int
    height: int
    created_at: datetime | None


Chooser = Callable[[Group], list[float]]
Source = Path | str | BinaryIO  # an open file must be seekable, and is left open


class Video:
    def __init__(
        self, container: InputContainer, fps: float | None = None, threads: int = 0, own: bool = False
    ) -> None:
        """`threads` of 0 decodes on every core. In our `own` recordings, every jump of the clock is a real gap."""
        streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise BadInput("the file holds no video")
        self._container, self._stream, self._format = container, streams[0], container.format.name
        self._fps = _checked(fps) if self._format in RAW else None
        if self._stream.codec_context is None:
            raise BadInput("the video's codec is not supported")
        self._codec = codec = self._stream.codec_context
        if codec.width * codec.height > MAX_PIXELS:
            raise BadInput(f"the picture is {codec.width}x{codec.height}; the limit is 8192x4608")
        self._decoder = GroupDecoder(codec, threads, stored_order=self._format in (*RAW, "avi"))
        self._scaler, self._own = VideoReformatter(), own
        self._tick, self._aspect = float(self._stream.time_base or 0), float(self._stream.sample_aspect_ratio or 1)
        self._skippable = codec.name in SKIPPABLE or codec.codec.intra_only
        self._header, self._keys = codec.extradata, cast(KeyDecoder | None, None)
        stated = self._stated_s()
        # A length that cannot be true comes from a clock that jumped; only reading tells the real one.
        self._erratic = stated > (LONGEST_GAP_S if self._format in WRAPPING else MAX_DURATION_S)
        if self._erratic and self._longest_step_s() < LONGEST_GAP_S and self._format.startswith(INDEXED):
            raise BadInput(TOO_LONG)
        self.stated_duration_s = None if self._fps or self._erratic or stated <= 0 else stated
        start = None if self._format in (*RAW, "avi") else self._stream.start_time
        self.seekable = self._format.startswith(INDEXED) and start is not None and not self._erratic
        self._clock = Clock(None if start is None else start * self._tick, self._is_false_jump)
        self.end_s = 0.0  # how far it has been read
        self._gathering: list[av.Packet] = []

    @property
    def cut_off(self) -> bool:
        """Once read to its end: whether the header promised more. Other formats' lengths are only estimates."""
        promised = self._format.startswith((*INDEXED, "avi"))
        return promised and (self.stated_duration_s or 0) > self.end_s + 2

    @property
    def warnings(self) -> list[str]:
        """Once read to its end: what the user should know of the file itself."""
        cut = f"The file is cut off: it ends at {clock(self.end_s)} of {clock(self.stated_duration_s or 0)}."
        jumps = (
            f"The recorder's clock jumps at {', '.join(map(clock, self._clock.jumps))}. The video is read as running "
            "straight on there; if recording stopped, later times are too early."
        )
        return [cut] * self.cut_off + [jumps] * bool(self._clock.jumps)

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
        for group in self.read(start_s):
            yield from self.decode(group, {time for time in choose(group) if time >= start_s}, side)

    def read(self, start_s: float = 0) -> Iterator[Group]:
        """The file's groups, from one that is no later than `start_s`."""
        for group in self.groups(self._dated(start_s)):
            if group.end_s > MAX_DURATION_S:
                raise BadInput(TOO_LONG)
            yield group
            self.end_s = group.end_s

    def decode(
        self, group: Group, wanted: set[float], side: int = WORKING_SIDE, lazily: bool = False
    ) -> Iterator[Frame]:
        """Call it on every group in turn.

        `lazily`, a key frame that is wanted alone is decoded when its picture is first used, and is black if damaged.
        """
        first = group.packets[0]
        if changed := first.has_sidedata("new_extradata"):
            self._header, self._keys = bytes(first.get_sidedata("new_extradata")), None
        alone = first.is_keyframe and wanted == {group.times[0]} and not group.continued
        if lazily and alone and self._keys and self._codec.name in SELF_CONTAINED:
            source = BLANK if first.is_corrupt else cache(partial(self._keys.picture, first, side))
            yield Frame(group.times[0], source, key=True)
        elif wanted or changed or group.continued or not first.is_keyframe:
            for time, frame in self._decoder.decode(group, wanted | ({group.times[0]} if changed else set())):
                shape = Shape(self._aspect, frame.rotation)
                if not self._keys and self._skippable:  # the rotation is known only from a frame
                    self._keys = KeyDecoder(
                        self._codec.name, self._header, (frame.colorspace, frame.color_range), shape
                    )
                if time in wanted:
                    yield Frame(time, shape.upright(frame, side, self._scaler), bool(frame.key_frame))

    def pictures(self, packets: list[av.Packet]) -> Callable[[], Iterator[np.ndarray]]:
        """Decodes, whenever it is called, packets that begin with the key frame that was last passed to `decode`."""
        return partial(self._keys.pictures, packets, WORKING_SIDE) if self._keys else lambda: iter(())

    def groups(self, packets: Iterable[Dated]) -> Iterator[Group]:
        """Each is yielded as soon as the packet after it comes."""
        times: list[float] = []
        self._gathering, size = [], 0
        for time, packet in packets:
            fresh, full = (
                packet.is_keyframe and self._skippable,
                len(times) >= MAX_GROUP_PACKETS or size > MAX_GROUP_BYTES,
            )
            if times and (fresh or full or time - times[0] > MAX_GROUP_S):
                yield Group(self._gathering, times, time, continued=not fresh)
                self._gathering, times, size = [], [], 0
            self._gathering.append(packet)
            times.append(time)
            size += packet.size
        if times:
            stated_s = 0 if self._fps else (self._gathering[-1].duration or 0) * self._tick
            shown_s = (max(times) - min(times)) / (len(times) - 1) if len(times) > 1 else stated_s
            yield Group(self._gathering, times, round(max(times) + min(shown_s, MAX_GROUP_S), 4), last=True)

    def _dated(self, start_s: float) -> Iterator[Dated]:
        if fps := self._fps:
            return ((round(n / fps, 4), packet) for n, packet in enumerate(self._packets()))
        if self.seekable and start_s > 0:
            with suppress(av.FFmpegError):  # with a damaged index it is read from the start
                offset = int(max(0, start_s - MAX_GROUP_S) / self._tick)
                self._container.seek((self._stream.start_time or 0) + offset, stream=self._stream)
        return self._clock.dated(stamps(self._packets(), self._tick))

    def _packets(self) -> Iterator[av.Packet]:
        with suppress(av.FFmpegError):  # a cut-off file ends here, and its readable part counts
            packets = (packet for packet in self._container.demux(self._stream) if packet.size)
            yield from by_index(packets, self._stream) if self._format == "avi" else packets

    def _stated_s(self) -> float:
        if self._format == "avi" and self._stream.frames:  # its duration is already scaled to what is left of the file
            return self._stream.frames * self._tick
        counted_from = (self._stream.start_time or 0) * self._tick if self._format.startswith("matroska") else 0
        whole_s = (self._container.duration or 0) / av.time_base
        return (self._stream.duration or 0) * self._tick or whole_s - counted_from * (whole_s > counted_from)

    def _longest_step_s(self) -> float:
        """By the index, which is quick to read."""
        if self._format.startswith("matroska"):  # which loads its index on the first seek
            with suppress(av.FFmpegError):
                self._container.seek(0)
        times = np.fromiter((entry.timestamp for entry in self._stream.index_entries), float) * self._tick
        return float(np.diff(times).max()) if len(times) > 1 else np.inf

    def _is_false_jump(self, seconds: float, after: list[av.Packet]) -> bool:
        if seconds > LONGEST_GAP_S and not self.seekable:
            return True
        if seconds < 60 or self._own or self._format not in WRAPPING or not self._keys or not after[0].is_keyframe:
            return False
        return runs_on([*self._keys.pictures(self._gathering, 128)][-WITNESSES:], [*self._keys.pictures(after, 128)])


def _checked(fps: float | None) -> float:
    if fps is None:
        raise NeedsRate("a raw stream has no timestamps; give the frame rate that the camera recorded at")
    if not MIN_FPS <= fps <= MAX_FPS:
        raise BadInput(f"the frame rate must be from {MIN_FPS} to {MAX_FPS} a second")
    return fps


@contextmanager
def open_video(path: Source, fps: float | None = None) -> Iterator[Video]:
    """`fps` dates the frames of a raw stream. A file with timestamps of its own goes by those."""
    try:
        opened = Path(path).open("rb") if isinstance(path, Path | str) else nullcontext(path)  # noqa: SIM115
    except OSError as error:
        raise BadInput(error.strerror) from None
    with opened as file:
        file.seek(0)
        head = file.read(188)
        if not head:
            raise BadInput("the file is empty")
        file.seek(0)
        try:
            container = av.open(
                file,
                "r",
                metadata_errors="replace",
                buffer_size=2**18,
                options=dict(OPTIONS),
                container_options={"format_whitelist": FORMATS, "protocol_whitelist": "none"},
            )
        except (av.FFmpegError, OSError):
            if head[4:8] in (b"ftyp", b"wide", b"mdat"):
                raise BadInput(
                    "the MP4's index is missing or damaged: the recording or its copy was interrupted"
                ) from None
            raise BadInput("not a video, or too damaged to open") from None
        with container:
            yield Video(container, fps, own=PROVIDER.encode() in head)


def probe(path: Source, fps: float | None = None) -> VideoInfo:
    with open_video(path, fps) as video:
        height, width = _first(video, 0).shape[:2]
        return VideoInfo(video.stated_duration_s, width, height, video.created_at)


def still(path: Source, at_s: float, fps: float | None = None) -> np.ndarray:
    """The first readable picture from a moment on, or the last one of a video that ends sooner."""
    with open_video(path, fps) as video:
        return _first(video, at_s)


def _first(video: Video, at_s: float) -> np.ndarray:
    def choose(group: Group) -> list[float]:
        return sorted(t for t in group.times if t >= at_s)[:1] or [max(group.times)] * group.last

    for frame in video.frames(choose, max(0, min(at_s, video.stated_duration_s or at_s) - 1)):
        return frame.picture
    raise BadInput(NO_PICTURE)
