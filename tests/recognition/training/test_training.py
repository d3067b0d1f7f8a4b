"""Each model trains for a moment, exports, and runs where the shipped one does."""

import importlib
import itertools
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from recognition import boxes
from recognition.cycles.features import AHEAD_S, features
from recognition.io.pictures import size_of
from recognition.io.video.reader import still
from recognition.labels import Label, to_yolo
from recognition.runtime import SHIPPED, Model, shipped
from recognition.training import shipping
from recognition.training.photos import read_photos
from recognition.training.plan import Plan
from recognition.vision.detection.vision_models import VisionModels
from recognition.vision.labelling.uncertainty_sampling import most_uncertain

torch = pytest.importorskip("torch", reason="the train extra is not installed")
onnx = pytest.importorskip("onnx", reason="the train extra is not installed")


@pytest.fixture(scope="module")
def folder(video, tmp_path_factory):
    """The product's own picks and guesses, saved as labels."""
    folder = tmp_path_factory.mktemp("labels")
    for part in ("images", "labels"):
        (folder / part).mkdir()
    (folder / "classes.txt").write_text("excavator\ntruck\n")
    picks = most_uncertain(video, 4, VisionModels.load())
    assert [int(pick.time // 32.5) for pick in picks] == [0, 1, 2, 3]
    for n, pick in enumerate(picks):
        cv2.imwrite(folder / "images" / f"{n}.jpg", pick.picture)
        (folder / "labels" / f"{n}.txt").write_text(to_yolo(pick.labels))
    return folder


@pytest.mark.parametrize("method", ["detector", "pose"])
def test_tuning_goes_on_from_the_shipped_model(sitemonitor, monkeypatch, folder, video, method):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    out = folder / f"{method}.onnx"
    done = sitemonitor("train", method, folder, "--out", out, "--minutes", 0.02)
    assert done.returncode == 0, done.stderr
    old, new = VisionModels.load(), VisionModels.load([out])
    assert [job for job, name in new.fingerprints.items() if name != old.fingerprints[job]] == [method]
    (before,), (after,) = (models.detect(still(video, 12))[0] for models in (old, new))
    assert boxes.iou(before.box, after.box) > 0.8
    assert after.joints == pytest.approx(before.joints, abs=0.3)


def moved_right(label, share):
    """Its box and keypoints, by a share of the box's width: something that no shipped model would say."""
    step = np.array([share * boxes.size(label.box)[0], 0])
    return replace(label, box=label.box + np.tile(step, 2), points=label.points + step)


@pytest.fixture
def seeded(monkeypatch):
    """Training draws fresh random numbers each time. Here it draws the same ones."""
    seeds, make = itertools.count(), np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: make(next(seeds) if seed is None else seed))
    torch.manual_seed(0)


@pytest.fixture
def tuned(seeded, monkeypatch, tmp_path):
    """Tunes a shipped model on one photo for a fixed number of steps, so that a slow computer learns as much."""
    monkeypatch.setattr("recognition.training.fit.WARM_UP_STEPS", 3)
    monkeypatch.setattr("recognition.training.detector.MAX_ROUNDS", 8)
    monkeypatch.setattr("recognition.training.detector.BATCHES", [((512, 288), 3)])
    monkeypatch.setattr("recognition.training.pose.BATCH", 12)

    def tune(method, photo):
        training = importlib.import_module(f"recognition.training.{method}")
        monkeypatch.setattr(training, "fit", partial(training.fit, enough_steps=40))
        out = tmp_path / "tuned.onnx"
        training.train([photo], Plan(out, minutes=60, start=SHIPPED / f"{method}.onnx", tuning=True))
        return VisionModels.load([out])

    return tune


def photo_and_excavator(folder):
    photo = next(photo for photo in read_photos([folder]) if photo.labels)
    return photo, next(label for label in photo.labels if label.name == "excavator")


def test_the_tuned_pose_model_learns_what_its_labels_say(tuned, folder):
    photo, excavator = photo_and_excavator(folder)
    labelled = moved_right(excavator, 0.15)
    size = size_of(photo.picture)

    def error(models):
        pose = models.estimate_pose(photo.picture, excavator.box * np.tile(size, 2))
        return np.abs(pose.points / size - labelled.points).mean()

    # Another processor rounds otherwise, which acts as another seed would. Seeds have given 0.74 to 0.82.
    assert error(tuned("pose", replace(photo, labels=[labelled]))) < 0.92 * error(VisionModels.load())


def test_the_tuned_detector_and_verifier_learn_what_their_labels_say(tuned, folder, tmp_path):
    photo, excavator = photo_and_excavator(folder)
    container = Label("truck", np.array([0.05, 0.1, 0.3, 0.35]))
    box = container.box * np.tile(size_of(photo.picture), 2)

    def score(found):
        return max((one.score for one in found if one.kind == "truck" and boxes.iou(one.box, box) > 0.3), default=0)

    old = VisionModels.load()
    new = tuned("detector", replace(photo, labels=[excavator, container]))
    assert score(new.detector(photo.picture, False)) > score(old.detector(photo.picture, False)) + 0.15
    assert score(new.close_up(photo.picture, box)) > score(old.close_up(photo.picture, box)) + 0.15

    assert new.detector.model.part("backbone"), "it must open whatever transformer a later release ships"
    shipping.ship(tmp_path / "tuned.onnx", tmp_path)
    assert (tmp_path / "backbone.onnx").read_bytes() == new.detector.model.part("backbone")
    assert (tmp_path / "detector.onnx").stat().st_size < 6e6
    as_shipped = VisionModels.load([tmp_path / "detector.onnx"])
    assert score(as_shipped.close_up(photo.picture, box)) == score(new.close_up(photo.picture, box))


def test_a_detector_tuned_by_an_earlier_release_works_alone_and_can_be_tuned_again(folder, video, tmp_path):
    graph = onnx.load(SHIPPED / "detector.onnx")
    onnx.helper.set_model_props(graph, {"sitemonitor": shipped("detector").metadata["sitemonitor"]})
    earlier = tmp_path / "earlier.onnx"
    onnx.save(graph, earlier)
    models = VisionModels.load([earlier])
    assert models.verifier is None
    assert {found.kind for found in models.confident_detections(still(video, 12))} == {"excavator", "truck"}
    detector = importlib.import_module("recognition.training.detector")
    detector.train(read_photos([folder]), Plan(tmp_path / "x.onnx", 0.001, earlier, tuning=True))
    assert not VisionModels.load([tmp_path / "x.onnx"]).verifier.general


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
