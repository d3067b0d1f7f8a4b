"""The verifier and the classifier, with the shipped weights."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from recognition import boxes
from recognition.io.pictures import read_picture
from recognition.io.video.reader import still
from recognition.runtime import SHIPPED
from recognition.simulation import lookalikes, paint, props
from recognition.simulation.render import Camera, Light, over, render
from recognition.vision.detection import classifier
from recognition.vision.detection.detector import Detection
from recognition.vision.detection.verifier import Verifier
from recognition.vision.detection.vision_models import SURE, VisionModels, is_arm_of
from recognition.vision.pipeline.analysis import analyze


def test_the_shipped_models_stay_under_100_mb():
    assert sum(file.stat().st_size for file in SHIPPED.glob("*.onnx")) < 100e6


@pytest.mark.parametrize("make", [lookalikes.scaffolding, lookalikes.shed, lookalikes.sign, props.container])
@pytest.mark.parametrize("kind", ["excavator", "truck"])
def test_site_furniture_is_rejected_however_sure_the_detector_is(make, kind):
    rng, size = np.random.default_rng(0), (480, 270)
    cutout, owners = render([make(rng).moved(yaw=0.5)], Camera((0, 0, 2), 40, 0.3, 800, (240, 150)), Light(), size)
    y, x = np.nonzero(owners == 0)
    candidate = Detection(kind, 0.8, np.array([x.min(), y.min(), x.max(), y.max()], float))
    assert VisionModels.load().verify(over(cutout, paint.ground(rng, size)), candidate).score < SURE[kind]


def test_a_poor_box_is_mended(scene, video):
    picture = still(video, 12)
    true = scene.labels(12)[0].box * (picture.shape[1::-1] * 2)
    poor = true + 0.2 * np.tile(boxes.size(true), 2)
    checked = VisionModels.load().check(picture, Detection("excavator", 0.3, poor))
    assert boxes.iou(poor, true) < 0.5 and boxes.iou(checked.box, true) > 0.7


def test_a_real_load_is_counted_with_the_quick_detector_blind(shared_data):
    models = replace(VisionModels.load(), detector=lambda *_: [])
    (machine,) = analyze(shared_data / "footage" / "mine-loading.mp4", models=models).as_json()["machines"]
    assert [cycle["dump_s"] for cycle in machine["cycles"]] == pytest.approx([26, 62], abs=5)
    assert [load["passes"] for load in machine["loads"]] == [2]


def test_a_mobile_crane_is_no_excavator(shared_data):
    found = VisionModels.load().confident_detections(read_picture(shared_data / "wild" / "with-excavator" / "40.jpg"))
    assert "excavator" not in {one.kind for one in found}


def test_people_in_front_do_not_hide_a_parked_excavator(shared_data):
    found = VisionModels.load().confident_detections(still(shared_data / "footage" / "parked-with-people.mp4", 5))
    assert "excavator" in {one.kind for one in found}


@pytest.mark.parametrize(
    ("kind", "by_detector", "by_verifier", "by_classifier", "is_sure"),
    [
        ("excavator", 0.9, 0.9, None, True),
        ("excavator", 0, 0.85, {"excavator": 0.9}, True),
        ("excavator", 0.7, 0.85, {"excavator": 0.01}, False),
        ("excavator", 0.3, 0.1, None, False),
        ("truck", 0.9, 0.8, None, True),
        ("truck", 0.6, 0.6, {"excavator": 0, "truck": 0.05}, False),
        ("truck", 0.6, 0.6, {"excavator": 0.9, "truck": 0.05}, True),
        ("truck", 0.7, 0, None, False),
    ],
    ids=["both sure", "verifier alone", "a crane", "a shadow", "a truck", "a hut", "under a bucket", "a container"],
)
def test_the_classifier_is_asked_only_in_doubt(monkeypatch, kind, by_detector, by_verifier, by_classifier, is_sure):
    asked = mock.Mock(return_value=by_classifier)
    monkeypatch.setattr(classifier, "chances", asked)
    monkeypatch.setattr(Verifier, "check", lambda _, picture, candidate: replace(candidate, score=by_verifier))
    verified = VisionModels.load().verify(None, Detection(kind, by_detector, np.array([0.0, 0, 90, 60])))
    assert (verified.score >= SURE[kind], asked.called) == (is_sure, by_classifier is not None)


@pytest.mark.parametrize(
    ("box", "is_arm"),
    [([0, 0, 60, 55], True), ([30, 30, 60, 50], False), ([70, 0, 170, 60], False)],
    ids=["its arm", "a machine far behind it", "a machine beside it"],
)
def test_an_arm_is_no_second_machine(box, is_arm):
    assert is_arm_of(np.array(box, float), np.array([0.0, 0, 100, 60])) == is_arm
