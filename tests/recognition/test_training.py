"""Each model trains for a moment, exports, and runs where the shipped one does."""

import cv2
import numpy as np
import pytest

from recognition import boxes
from recognition.cycles.features import AHEAD_S, features
from recognition.labels import to_yolo
from recognition.runtime import SHIPPED, Model, shipped
from recognition.video.doubts import least_sure
from recognition.video.reader import still
from recognition.video.sightings import Eyes

pytest.importorskip("torch", reason="the train extra is not installed")


@pytest.fixture(scope="module")
def folder(video, tmp_path_factory):
    """The product's own picks and guesses, saved as labels."""
    folder = tmp_path_factory.mktemp("labels")
    for part in ("images", "labels"):
        (folder / part).mkdir()
    (folder / "classes.txt").write_text("excavator\ntruck\n")
    picks = least_sure(video, 4, Eyes.load())
    assert [int(pick.time // 32.5) for pick in picks] == [0, 1, 2, 3]
    for n, pick in enumerate(picks):
        cv2.imwrite(folder / "images" / f"{n}.jpg", pick.picture)
        (folder / "labels" / f"{n}.txt").write_text(to_yolo(pick.labels))
    return folder


@pytest.mark.parametrize("method", ["detector", "pose"])
def test_tuning_goes_on_from_the_shipped_model(sitemonitor, monkeypatch, folder, video, method):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = sitemonitor("train", method, folder, "--out", out := folder / f"{method}.onnx", "--minutes", 0.02)
    assert done.returncode == 0, done.stderr
    old, new = Eyes.load(), Eyes.load([out])
    assert [job for job, name in new.fingerprints.items() if name != old.fingerprints[job]] == [method]
    (before,), (after,) = (eyes.look(still(video, 12))[0] for eyes in (old, new))
    assert boxes.iou(before.box, after.box) > 0.8
    assert after.joints == pytest.approx(before.joints, abs=0.3)


def test_the_wrong_kind_of_model_is_no_start(sitemonitor, folder):
    done = sitemonitor("train", "pose", folder, "--from", SHIPPED / "rhythm.onnx", "--out", folder / "x.onnx")
    assert done.returncode and "not a model of this kind" in done.stderr


def test_the_rhythm_network_trains_and_looks_only_so_far_ahead(sitemonitor, tmp_path):
    out = tmp_path / "rhythm.onnx"
    assert sitemonitor("train", "rhythm", "--general", "--out", out, "--minutes", 0.01).returncode == 0
    joints = np.random.default_rng(0).random((300, 6))
    changed = np.vstack([joints[:200], 1 - joints[200:]])
    for model in (Model(out), shipped("rhythm")):
        before, after = (model(features(j)[None])[1][0] for j in (joints, changed))
        assert np.flatnonzero((before != after).any(0))[0] >= 200 - AHEAD_S
