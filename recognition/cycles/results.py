"""What the decoder finds. Times are on the clock of the signals that it was given."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["working", "idle", "off", "unseen"]


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Interval(Span):
    state: State


@dataclass(frozen=True)
class Cycle(Span):
    """One bucket moved, from the start of its dig to the end of its dump."""

    dump_s: float
    confidence: float | None = 1.0  # None for a cycle made of activities, where nothing measures it
    # Seconds per phase, idle left out; the return is the empty swing that led to this dig. None where not seen.
    dig_s: float | None = None
    swing_s: float | None = None
    dumping_s: float | None = None
    return_s: float | None = None
    slew_deg: float | None = None
    # When the truck that took this bucket arrived: None for the ground, -inf where it was there as the view began.
    truck_arrived_s: float | None = None


@dataclass(frozen=True)
class Load(Span):
    """One truck's visit, from its arrival to the end of its last pass."""

    passes: int
    last_dump_s: float


@dataclass
class Work:
    cycles: list[Cycle] = field(default_factory=list)
    abnormal: list[Span] = field(default_factory=list)
    states: list[Interval] = field(default_factory=list)
