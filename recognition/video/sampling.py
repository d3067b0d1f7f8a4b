"""Which frames to look at. Decoding is the cost, so key frames come first."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

from recognition.errors import BadInput
from recognition.video.reader import Frame, Group, Video

SHORTEST_STEP_S = 1.0
LONGEST_STEP_S = 2.1  # key frames this close are enough alone; a little over 2 s, for rates such as 23.976
INNER_STEP_S = 1.5
STILL_STEP_S = 4.0  # enough for a site where nothing moves
SPARSE_S = 4.2  # a video whose pictures are further apart is a time-lapse: a whole dump fits between two
BURST, BURST_S = 5, 0.55  # the frames that follow a sample to show the video's pace, and the time that they may span


def choose(group: Group) -> list[float]:
    """Depends on the group alone, so that reading can start anywhere and pick the same frames."""
    times = sorted({time for time in group.times if time >= 0})  # an edit list hides the earlier ones
    if not times or min(_steps(group), default=0) > SPARSE_S:
        return []
    start = max(group.times[0], times[0])
    if (length := group.end_s - start) > LONGEST_STEP_S:
        steps = math.ceil(length / INNER_STEP_S - 0.01)
        due = (start + i * length / steps for i in range(min(steps, math.ceil(times[-1] - start) + 2)))
        chosen = [min(times, key=lambda time: abs(time - at)) for at in due]
    else:
        chosen = [start] * _spans(group, SHORTEST_STEP_S)
    return chosen + times[-1:] * group.last


def _spans(group: Group, step_s: float) -> bool:
    return math.ceil(group.times[0] / step_s) < math.ceil(group.end_s / step_s)


def _steps(group: Group) -> list[float]:
    return [b - a for a, b in pairwise(sorted({*group.times, group.end_s}))]


def frames_of(video: Video, group: Group, start_s: float = 0, also: Sequence[float] = ()) -> Iterator[Frame]:
    """A group's frames to look at. The video's final one is dated at its end, since it shows until then."""
    short = group.end_s - group.times[0] <= LONGEST_STEP_S
    spare = short and not group.last and not _spans(group, STILL_STEP_S)
    for frame in video.decode(group, {time for time in (*choose(group), *also) if time >= start_s}, lazily=True):
        final = group.last and frame.time == max(group.times) > 0
        yield replace(frame, time=group.end_s if final else frame.time, spare=spare)


def samples(video: Video, start_s: float = 0) -> Iterator[Frame]:
    """A file's frames to look at, now and then with those that follow. One that has too few is refused at its end."""
    spacing, lead_s, burst, held = _Spacing(), -math.inf, list[float](), list[Frame]()
    for group in video.read(start_s):
        spacing.add(group)
        chosen = choose(group)
        if chosen and _shows_pace(group):
            lead_s, burst = chosen[0], []
        after = [time for time in sorted(set(group.times) - set(chosen)) if 0 < time - lead_s <= BURST_S]
        burst = [*burst, *after][:BURST]
        for frame in frames_of(video, group, start_s, [time for time in after if time in burst]):
            if frame.time in burst:
                held = [replace(lead, following=(*lead.following, frame.picture)) for lead in held]
            else:
                yield from held
                held = [frame]
        if group.end_s - lead_s > BURST_S or group.last:
            yield from held
            held = []
    if not start_s:
        spacing.check()


def _shows_pace(group: Group) -> bool:
    """Often at the start, so that a time-lapse is refused soon, and then once a minute."""
    quick = BURST * (group.end_s - group.times[0]) <= BURST_S * len(group.times)
    return quick and _spans(group, STILL_STEP_S if group.times[0] < 20 else 60)


@dataclass
class _Spacing:
    dense_s: float = 0
    sparse_s: float = 0
    sparse_steps: int = 0

    def add(self, group: Group) -> None:
        steps = _steps(group)
        sparse = [step for step in steps if step > SPARSE_S]
        self.dense_s += sum(steps) - sum(sparse)
        self.sparse_s, self.sparse_steps = self.sparse_s + sum(sparse), self.sparse_steps + len(sparse)

    def check(self) -> None:
        if self.sparse_steps > 1 and self.dense_s < 2 * SPARSE_S:
            raise BadInput(
                f"it is a time-lapse with a picture every {self.sparse_s / self.sparse_steps:.0f} s, too few to count "
                f"cycles from; record one at least every {SPARSE_S:.0f} s"
            )


def ahead(frames: Iterator[Frame], resting: Callable[[], bool] = lambda: False) -> Generator[Frame, None, None]:
    """Read and decode in other threads while the caller runs the models. `resting`, it will pass over spare frames."""

    def read() -> Future[Frame] | None:
        frame = next(frames, None)
        return frame and decoders.submit(decoded, frame)

    def decoded(frame: Frame) -> Frame:
        return frame if frame.spare and resting() else replace(frame, source=frame.picture)

    with ThreadPoolExecutor(min(3, os.cpu_count() or 1)) as decoders, ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(read) for _ in range(5))
        while future := coming.popleft().result():
            coming.append(reader.submit(read))
            yield future.result()
