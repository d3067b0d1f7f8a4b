"""Signals on a grid of whole seconds, as the rhythm network takes them in training and in use."""

import numpy as np

from recognition.cycles.states import moving
from recognition.signals import JOINTS, MAX_GAP_S, Signals, turn

PHASES = ("other", "dig", "swing", "dump", "return", "abnormal")
AHEAD_S = 8  # how far the network looks ahead
BACK_S = 160  # and, with the lags and the rolling mean below, back
SLEW_LAGS_S = (1, 2, 4, 8, 16)
MEAN_S = 60
USUAL = np.array([0.4, 1.5, 0.9])  # boom, stick and bucket
SPREAD = np.array([0.3, 0.55, 0.8])


def on_grid(signals: Signals, grid: np.ndarray) -> np.ndarray:
    """For each second the four joints, then whether it moves and whether a truck is under it; NaN where unseen."""
    time = signals.time
    joints = np.column_stack([signals.columns(JOINTS), np.append(True, moving(signals)), ~np.isnan(signals["truck_s"])])
    after = np.searchsorted(time, grid).clip(0, len(time) - 1)
    before = np.where(time[after] == grid, after, after - 1).clip(0)
    step = joints[after] - joints[before]
    step[:, 0] = turn(step[:, 0])
    gap = time[after] - time[before]
    values = joints[before] + step * ((grid - time[before]) / np.maximum(gap, 1e-9))[:, None]
    values[(gap > MAX_GAP_S) | (grid < time[0]) | (grid > time[-1])] = np.nan
    return values


def features(joints: np.ndarray) -> np.ndarray:
    """(feature, second). Slew enters as turns only, since where the camera stands means nothing to the work."""
    slew, arm = joints[:, 0], (joints[:, 1:4] - USUAL) / SPREAD
    known = np.isfinite(joints[:, :4])
    counts = _trailing_sum(known[:, 1:])
    rows = [known[:, 0], known[:, 2], np.abs(np.cos(slew)), np.sin(slew), *arm.T, *(2 * (arm - _lagged(arm, 1))).T]
    rows += [*(arm - _trailing_sum(np.nan_to_num(arm)) / np.maximum(counts, 1)).T, counts[:, 1] / MEAN_S]
    rows += [*joints[:, 4:].T]
    turns = [turn(slew - _lagged(slew, lag)) for lag in SLEW_LAGS_S]
    rows += [np.tanh(4 * turns[0]), np.tanh(2 * turns[1]), *(np.sqrt(np.abs(t) + 0.02) for t in turns), *turns[2:]]
    return np.nan_to_num(np.array(rows, np.float32))


def _lagged(values: np.ndarray, lag: int) -> np.ndarray:
    return np.concatenate([np.full_like(values[:lag], np.nan), values[:-lag]])


def _trailing_sum(values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.convolve(column, np.ones(MEAN_S))[: len(column)] for column in values.T])
