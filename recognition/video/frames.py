"""What a video is read in: groups of packets, and the frames picked from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av
import numpy as np


@dataclass(frozen=True)
class Burst:
    """A key frame and the very next ones, to tell a time-lapse by. They are decoded only if asked for."""

    pictures: Callable[[], Iterator[np.ndarray]]
    step_s: float


@dataclass(frozen=True)
class Frame:
    time: float
    source: np.ndarray | Callable[[], np.ndarray]
    key: bool = False
    spare: bool = False  # a still site is seen often enough without it
    burst: Burst | None = None

    @property
    def picture(self) -> np.ndarray:
        """Upright BGR with square pixels."""
        return self.source() if callable(self.source) else self.source


@dataclass(frozen=True)
class Group:
    """Packets from one key frame up to the next, or a part of them where key frames are rare."""

    packets: list[av.Packet]
    times: list[float]
    end_s: float
    continued: bool = False  # the next group needs this one decoded whole
    last: bool = False
