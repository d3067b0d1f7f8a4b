"""Packets to upright pictures."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from recognition.video.frames import Group

MAX_PIXELS = 8192 * 4608
OPTIONS = {"max_pixels": str(MAX_PIXELS)}
BLANK = np.zeros((2, 2, 3), np.uint8)  # stands for a picture that turns out to be damaged


@dataclass(frozen=True)
class Shape:
    """How the container says that its pictures are shown."""

    pixel_aspect: float
    rotation: int

    def upright(self, frame: av.VideoFrame, side: int, scaler: VideoReformatter) -> np.ndarray:
        """BGR with square pixels, at most `side` of them wide or high."""
        width = frame.width * self.pixel_aspect
        scale = min(1, side / max(width, frame.height))
        size = max(2, round(width * scale)), max(2, round(frame.height * scale))
        picture = scaler.reformat(frame, *size, "bgr24", threads=1).to_ndarray()
        return np.ascontiguousarray(np.rot90(picture, round(self.rotation / 90)))


@dataclass(frozen=True)
class KeyDecoder:
    """Decodes from any key frame, in any order and on any thread."""

    codec: str
    header: bytes | None
    colours: tuple[int, int]  # their space and range, which the container alone may know
    shape: Shape
    _idle: SimpleQueue[tuple[av.VideoCodecContext, VideoReformatter]] = field(default_factory=SimpleQueue)

    def picture(self, key: av.Packet, side: int) -> np.ndarray:
        return [*self.pictures([key], side), BLANK][0]

    def pictures(self, packets: Sequence[av.Packet], side: int) -> Iterator[np.ndarray]:
        """Those that are whole."""
        try:
            context, scaler = self._idle.get_nowait()
        except Empty:
            context, scaler = cast(av.VideoCodecContext, av.CodecContext.create(self.codec, "r")), VideoReformatter()
            context.extradata, context.thread_count, context.options = self.header, 1, dict(OPTIONS)
            context.colorspace, context.color_range = self.colours
        with suppress(av.FFmpegError):  # a decoder that has failed is not used again
            for packet in [*packets, None]:
                whole = (frame for frame in context.decode(packet) if not frame.is_corrupt)
                yield from (self.shape.upright(frame, side, scaler) for frame in whole)
            context.flush_buffers()
            self._idle.put((context, scaler))


class GroupDecoder:
    """Decodes one group after another, each only as far as it is wanted."""

    def __init__(self, context: av.VideoCodecContext, threads: int, stored_order: bool) -> None:
        """`stored_order` is for a format that dates frames in the order stored, which need not be the order shown."""
        context.thread_type, context.options, context.copy_opaque = "AUTO", dict(OPTIONS), True
        context.thread_count = threads
        self._context, self._stored_order = context, stored_order
        self._due: list[float] = []  # a heap of the wanted times that are in the decoder
        self._damaged = (0.0, 0.0)  # the latest stretch whose pictures are not to be trusted

    def decode(self, group: Group, wanted: set[float]) -> Iterator[tuple[float, av.VideoFrame]]:
        needed = max((i + 1 for i, time in enumerate(group.times) if time in wanted), default=0)
        packets: list[av.Packet | None] = [*group.packets] if group.continued else [*group.packets[:needed], None]
        for packet, time in zip(packets, [*group.times, group.end_s], strict=False):
            if packet is not None:
                self._prepare(packet, time, time in wanted, group)
                wanted.discard(time)
            try:
                frames = self._context.decode(packet)
            except av.FFmpegError:
                frames, self._due = [], []
                self._note_damage(time, group.end_s)
            for frame in frames:
                shown, picked = cast(tuple[float, bool], frame.opaque or (time, False))
                shown = heapq.heappop(self._due) if picked and self._due else shown
                if frame.is_corrupt:
                    self._note_damage(shown, group.end_s)
                # Until the next key frame, pictures are built on the damaged one.
                if picked and not self._damaged[0] <= shown < self._damaged[1]:
                    yield shown, frame
        if not group.continued:
            self._context.flush_buffers()
            self._due.clear()

    def _prepare(self, packet: av.Packet, time: float, picked: bool, group: Group) -> None:
        packet.opaque = (time, picked)
        if self._context.name == "h264":  # a frame that no other is built on
            self._context.skip_frame = "DEFAULT" if picked else "NONREF"
        if picked and self._stored_order:
            heapq.heappush(self._due, time)
        if packet.is_corrupt:
            self._note_damage(time, group.end_s)

    def _note_damage(self, start: float, end: float) -> None:
        self._damaged = (min(start, self._damaged[0]) if start < self._damaged[1] else start, end)
