"""Each model trains for a moment, exports, and runs where the shipped one does."""

import cv2
import numpy as np
import pytest

from recognition.cycles.features import AHEAD_S, features
from recognition.errors import BadInput
from recognition.runtime import Model, shipped
from recognition.training.photos import Photo, read_photos
from recognition.video.pose import read_pose
from recognition.video.reader import still
from recognition.video.sightings import Eyes


@pytest.fixture
def folder(video, tmp_path):
    for part in ("images", "labels"):
        (tmp_path / part).mkdir()
    (tmp_path / "classes.txt").write_text("Truck\r\nExcavator\r\n\r\n", "utf-8-sig")
    cv2.imwrite(tmp_path / "images" / "a.jpg", cv2.resize(still(video, 12), (240, 135)))
    (tmp_path / "labels" / "a.txt").write_text("\n1 0.5 0.5 0.25 0.2\n")
    return tmp_path


def test_labels_are_read_by_class_name(folder):
    assert read_photos([folder])[0].boxes == pytest.approx(np.array([[0, 90, 54, 150, 81]]))


def test_a_bad_label_names_its_line(folder):
    (folder / "labels" / "a.txt").write_text("1 0.5 0.5 0.2 0.2\n1 120 60 30 30\n")
    with pytest.raises(BadInput, match=r"a\.txt, line 2"):
        read_photos([folder])


def test_frames_of_one_video_are_held_out_together():
    names = [[f"yard{v}-mp4-{frame}.jpg" for frame in range(20)] for v in range(40)]
    sides = [{Photo(name, np.empty(0), np.empty(0)).held_out for name in video} for video in names]
    assert all(len(side) == 1 for side in sides) and {True} in sides


@pytest.mark.parametrize("method", ["detector", "pose"])
def test_a_trained_model_replaces_the_shipped_one(monkeypatch, folder, video, method):
    trainer = pytest.importorskip(f"recognition.training.{method}", reason="the train extra is not installed")
    monkeypatch.setattr("recognition.training.backbone.PRETRAINED", False)  # no download
    trainer.train(read_photos([folder]), 0.001, out := folder / "new.onnx")
    eyes, picture = Eyes.load([out]), still(video, 12)
    assert getattr(eyes, method).facts == getattr(Eyes.load(), method).facts | {"steps": 1}
    assert all(np.isfinite(sighting.joints).all() for sighting in eyes.look(picture)[0])
    assert np.isfinite(read_pose(eyes.pose, picture, np.array([300, 100, 600, 400]), 1).points).all()


def test_the_rhythm_network_trains_and_looks_only_so_far_ahead(sitemonitor, tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    assert sitemonitor("train", "rhythm", "--out", out := tmp_path / "r.onnx", "--minutes", 0.01).returncode == 0
    joints = np.random.default_rng(0).random((300, 6))
    changed = np.vstack([joints[:200], 1 - joints[200:]])
    for model in (Model(out), shipped("rhythm")):
        before, after = (model(features(j)[None])[1][0] for j in (joints, changed))
        assert np.flatnonzero((before != after).any(0))[0] >= 200 - AHEAD_S
