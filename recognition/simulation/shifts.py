"""What an operator does over time, with exact truth. Phase lengths follow Roberts and Golparvar-Fard's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

# Median seconds, and the spread of their logarithm.
TIMINGS = {"dig": (9.2, 0.35), "swing": (5.2, 0.35), "dump": (4.5, 0.3), "return": (5.2, 0.35)}
ACTIVITIES = ("loading", "casting", "trenching", "levelling", "scraping", "travelling", "handling", "waiting")
CHANNELS = ("slew", "height", "stick", "bucket", "travel")  # height is the bucket joint's; it decides the boom
DRIVE_S = 7  # a truck's way in or out
Timing = tuple[float, float]  # when in a move a joint starts and stops, as shares of the move


@dataclass(frozen=True)
class Habits:
    pace: float
    reach: float  # the stick's fold as a dig starts
    fold: float  # and as it ends
    digs_close: float  # how much of that range it gives up, to start nearer
    opened: float
    curled: float
    unfolds: float  # how much of the stick's fold is undone by the end of a dump
    reaches_early: float  # how much of that happens in the swing
    slips: float  # chances per cycle
    second_bites: float
    pauses: float

    @classmethod
    def random(cls, rng: Generator) -> "Habits":
        u = rng.uniform
        reach = u(0.45, 1.25)
        clumsy = rng.choice([0.05, 0.15, 0.4])
        pace = float(np.exp(u(np.log(0.45), np.log(1.7))))
        return cls(
            pace,
            reach,
            min(2.55, reach + u(0.55, 1.6)),
            max(0, u(-0.8, 0.7)),
            u(-0.5, 0.45),
            u(1.4, 2.35),
            u(0.15, 1.15),
            u(0, 1),
            clumsy,
            u(0.03, 0.25),
            u(0, 0.2),
        )


class Shift:
    def __init__(self, rng: Generator, habits: Habits | None = None) -> None:
        self._rng, self._habits, self.now = rng, habits or Habits.random(rng), 0.0
        self.face = rng.uniform(-np.pi, np.pi)  # where it digs
        self.side = rng.choice([-1, 1])
        self.truck_bearing = self.face + self.side * rng.uniform(0.5, rng.choice([1.7, 2.9]))
        first = (self.face, 2.0, self._habits.reach, self._habits.opened, 0.0)
        self._knots = {name: [(0.0, value)] for name, value in zip(CHANNELS, first, strict=True)}
        self.phases: list[tuple[float, float, str]] = []
        self.dumps: list[float] = []
        self.abnormal: list[float] = []
        self.waits: list[tuple[float, float]] = []
        self.loads: list[tuple[float, float, int]] = []  # arrival, departure, passes

    def perform(self, activities: Sequence[str]) -> "Shift":
        for activity in activities:
            getattr(self, activity)()
        return self

    def at(self, time: np.ndarray) -> dict[str, np.ndarray]:
        values = {}
        for name, knots in self._knots.items():
            times, levels = np.array(knots).T
            place = np.interp(time, times, np.arange(len(times)))
            share = place % 1
            eased = place - share + 0.3 * share + 0.7 * share**2 * (3 - 2 * share)
            values[name] = np.interp(eased, np.arange(len(times)), levels)
        return values

    def truck_s(self, time: np.ndarray) -> np.ndarray:
        """How long the truck under the bucket has stood there; NaN where the bucket is over none."""
        standing = np.full(len(time), np.nan)
        over = np.abs(self.at(time)["slew"] - self.truck_bearing) < 0.3
        for arrives, leaves, _ in self.loads:
            there = over & (arrives <= time) & (time < leaves + 2)
            standing[there] = time[there] - arrives
        return standing

    def loading(self, passes: int | None = None) -> None:
        if self.loads and self.now < self.loads[-1][1] + DRIVE_S:  # the full truck has to make room
            self.waiting(self._rng.uniform(DRIVE_S, 20))
        arrived, passes = self.now, passes or int(self._rng.integers(3, 7))
        height = self._rng.uniform(3.6, 5.8)
        for _ in range(passes):
            self._cycle(self.truck_bearing + self._rng.normal(0, 0.05), height)
        self.loads.append((arrived, self.now, passes))

    def casting(self, least: float = 0.45, most: float = 2.0) -> None:
        """Onto a heap, on the side away from the trucks."""
        bearing, height = self.face - self.side * self._rng.uniform(least, most), self._rng.uniform(1.8, 5)
        for _ in range(self._rng.integers(2, 7)):
            self._cycle(bearing + self._rng.normal(0, 0.04), height)

    def trenching(self) -> None:
        self.casting(0.2, 0.5)

    def levelling(self, curl: float = 0.25, lift: float = 0.5) -> None:
        """Strokes along the ground that carry nothing away."""
        u, habits = self._rng.uniform, self._habits
        for _ in range(self._rng.integers(2, 7)):
            slew, bucket = self.face + self._rng.normal(0, 0.12), habits.opened + u(0, 0.6)
            self._move(
                u(2.5, 5) * habits.pace,
                "other",
                slew=slew,
                height=1.2 + lift * u(0, 1),
                stick=habits.reach,
                bucket=bucket,
            )
            self._move(
                u(4, 9) * habits.pace,
                "other",
                height=(1.1, (0, 0.2)),
                stick=habits.fold + u(-0.3, 0.1),
                bucket=bucket + curl * u(-0.5, 1),
            )

    def scraping(self) -> None:
        self.levelling(curl=0.8, lift=1.1)

    def travelling(self) -> None:
        u = self._rng.uniform
        self._move(u(3, 6), "other", slew=self.face + u(-2, 2), height=u(1.8, 3), stick=u(1.7, 2.4), bucket=u(0.8, 2.2))
        for place in (u(2, 4) * self._rng.choice([-1, 1]), 0):  # there and back
            self._move(u(4, 12), "other", travel=place, slew=self._last("slew") + u(-0.5, 0.5))
        self._move(u(3, 6), "other", slew=self.face, stick=self._habits.reach, bucket=self._habits.opened, height=1.8)

    def handling(self) -> None:
        """Breaking, demolition or lifting: the arm works, in the air, and no bucket is filled and emptied."""
        u, slew, bucket, height = (
            self._rng.uniform,
            self.face + self._rng.uniform(-1, 1),
            self._rng.uniform(-0.2, 1.4),
            self._rng.uniform(2.5, 6.5),
        )
        for _ in range(self._rng.integers(3, 12)):
            self._move(
                u(1.5, 6),
                "other",
                slew=slew + u(-0.7, 0.7),
                height=height + u(-1.2, 1.2),
                stick=u(0.6, 2.1),
                bucket=bucket + u(-0.45, 0.45),
            )

    def waiting(self, seconds: float | None = None) -> None:
        start = self.waits.pop()[0] if self.waits and self.waits[-1][1] == self.now else self.now
        self._move(seconds or self._rng.uniform(14, 60), "other")
        self.waits.append((start, self.now))

    def _cycle(self, bearing: float, height: float) -> None:
        u, normal, habits = self._rng.uniform, self._rng.normal, self._habits
        reach, fold, opened = (
            habits.reach + normal(0, 0.1),
            habits.fold + normal(0, 0.1),
            habits.opened + normal(0, 0.1),
        )
        slew = (self.face + normal(0, 0.07), (u(0, 0.2), u(0.6, 1)))
        start = reach + (fold - reach) * habits.digs_close * u(0.5, 1)
        lower = (u(0.5, 1.6), (u(0, 0.5), 1))
        self._move(self._time("return"), "return", slew=slew, height=lower, stick=start, bucket=opened)
        self._maybe_pause()
        if self._rng.random() < habits.second_bites:
            self._dig("abnormal", reach + (fold - reach) * u(0.5, 1), habits.curled * u(0.4, 1), u(0.4, 0.9))
            self.abnormal.append(self.now - 1)
            self._move(
                u(2, 4.5) * habits.pace**0.5, "abnormal", height=u(0.9, 2), stick=reach + u(0, 0.3), bucket=opened
            )
        self._dig("dig", fold, habits.curled + normal(0, 0.1), 1)
        self._maybe_pause()
        dumped = fold + (reach - fold) * habits.unfolds
        slew, lift = (bearing, (u(0, 0.4), u(0.8, 1))), (height, (0, u(0.5, 1)))
        self._move(
            self._time("swing"),
            "swing",
            slew=slew,
            height=lift,
            stick=(fold + (dumped - fold) * habits.reaches_early * u(0.6, 1), (u(0, 0.5), 1)),
            bucket=habits.curled + u(-0.25, 0.1),
        )
        if self._maybe_pause():  # with a full bucket, for the truck; then the last bit of the way
            self._move(u(1, 4), "swing", slew=bearing + normal(0, 0.1), height=height + u(0, 0.8))
        self._move(
            seconds := self._time("dump"), "dump", stick=dumped, bucket=opened - u(0, 0.3), height=height + u(-0.3, 1)
        )
        self.dumps.append(self.now - seconds / 2)
        if self._rng.random() < habits.slips:
            self._move(
                u(1.3, 3),
                "abnormal",
                stick=dumped + (fold - dumped) * u(0.6, 1.1) + u(0, 0.3),
                bucket=opened + (habits.curled - opened) * u(0.1, 0.9),
            )
            self.abnormal.append(self.now)
            self._move(u(1.3, 3), "abnormal", stick=dumped, bucket=opened)
        self._maybe_pause()

    def _dig(self, phase: str, fold: float, curl: float, share: float) -> None:
        u, seconds = self._rng.uniform, self._time("dig") * share * self._rng.choice([1, 1, 1, 1, 2])
        half_way = self._last("stick") + (fold - self._last("stick")) * u(0.5, 0.95)
        self._move(
            seconds * 0.6,
            phase,
            height=(u(-1.2, 1.1), (0, u(0.3, 1))),
            stick=half_way,
            bucket=self._last("bucket") + curl * u(0.05, 0.55),
        )
        self._move(seconds * 0.4, phase, height=u(0.5, 2), stick=fold, bucket=curl)

    def _maybe_pause(self) -> bool:
        if paused := self._rng.random() < self._habits.pauses / 2:
            self.waiting(self._rng.uniform(1, 5) if self._rng.random() < 0.5 else None)
        return paused

    def _time(self, phase: str) -> float:
        median, spread = TIMINGS[phase]
        return max(1.5, median * self._habits.pace * float(np.exp(self._rng.normal(0, spread))))

    def _last(self, channel: str) -> float:
        return self._knots[channel][-1][1]

    def _move(self, seconds: float, phase: str, **targets: float | tuple[float, Timing]) -> None:
        for name, target in targets.items():
            value, (start, stop) = target if isinstance(target, tuple) else (target, (0, 1))
            self._knots[name] += [
                (self.now + start * seconds + 1e-6, self._last(name)),
                (self.now + stop * seconds, value),
            ]
        self.phases.append((self.now, self.now + seconds, phase))
        self.now += seconds


def mixed_shift(rng: Generator, duration_s: float) -> Shift:
    shift, chances = Shift(rng), rng.dirichlet([3, 1.3, 0.7, 0.4, 0.4, 0.4, 0.5, 2])
    while shift.now < duration_s:
        shift.perform([rng.choice(ACTIVITIES, p=chances)])
    return shift
