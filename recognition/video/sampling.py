"""Which frames to look at. Decoding is the cost, so key frames come first."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from recognition.video.reader import Frame, Group, Video

SHORTEST_STEP_S = 1.0
LONGEST_STEP_S = 2.1  # key frames this close are enough alone; a little over 2 s, for rates such as 23.976
INNER_STEP_S = 1.5


def choose(group: Group) -> list[float]:
    """Depends on the group alone, so that reading can start anywhere and pick the same frames."""
    start, length = group.times[0], group.end_s - group.times[0]
    if length > LONGEST_STEP_S:
        steps = math.ceil(length / INNER_STEP_S - 0.01)
        chosen = [min(group.times, key=lambda t: abs(t - start - i * length / steps)) for i in range(steps)]
    else:
        spans_a_step = math.ceil(start / SHORTEST_STEP_S) < math.ceil(group.end_s / SHORTEST_STEP_S)
        chosen = [start] * spans_a_step
    return chosen + [max(group.times)] * group.last


def samples(video: Video, start_s: float = 0) -> Iterator[Frame]:
    """The frames to look at. The final one is dated at the video's end, since it shows until then."""
    ends: dict[float, float] = {}

    def choose_and_note_end(group: Group) -> list[float]:
        if group.last and max(group.times) > 0:
            ends[max(group.times)] = group.end_s
        return choose(group)

    for frame in video.frames(choose_and_note_end, start_s):
        yield replace(frame, time=ends.get(frame.time, frame.time))


def ahead(frames: Iterator[Frame], depth: int = 3) -> Generator[Frame, None, None]:
    """Decode in a second thread while the caller runs the models."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(lambda: next(frames, None)) for _ in range(depth))
        while (frame := coming.popleft().result()) is not None:
            coming.append(thread.submit(lambda: next(frames, None)))
            yield frame
