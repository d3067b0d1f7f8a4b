"""Starts and stops the jobs of teaching. A camera has one at a time."""

from importlib.util import find_spec
from typing import Any

from django.db import transaction

from sitemonitor import tasks
from sitemonitor.errors import Conflict
from sitemonitor.models import Camera, Job, ModelSet, Recording
from sitemonitor.teaching import frames, split

NO_TRAIN_EXTRA = "Training needs the train extra. Install it on the server, with .venv/bin/pip install '.[train]'"


def can_train() -> bool:
    return all(find_spec(name) for name in ("torch", "torchvision", "timm", "onnx"))


def pick(user: Any, camera: Camera, count: int) -> Job:
    if not camera.recordings.filter(status=Recording.Status.DONE).exists():
        raise Conflict("Upload a video from this camera first, and wait until it is read.")
    frames.check_room(camera, count)
    return _start(Job(camera=camera, kind=Job.Kind.PICK, made_by=user, options={"count": count}))


def train(user: Any, camera: Camera, minutes: dict[str, float]) -> Job:
    """`minutes` says for how long to train the detector, pose or both."""
    lesson(camera, minutes)
    return _start(Job(camera=camera, kind=Job.Kind.TRAIN, made_by=user, options=minutes))


def lesson(camera: Camera, minutes: dict[str, float]) -> tuple[ModelSet, split.Split]:
    """The models to start from and the frames to learn, or why they will not do."""
    start = ModelSet.active(camera)
    parts = split.split(list(camera.frames.filter(checked=True)), start.learned)
    excavators = [label for frame in parts.training for label in frame.labels if label["name"] == "excavator"]
    if not excavators:
        raise Conflict("No excavator is labelled in the frames to learn from.")
    if "pose" in minutes and not any(any(label["points"]) for label in excavators):
        raise Conflict("Pose learns from keypoints, and no excavator in the frames to learn from has any.")
    return start, parts


def compare(user: Any, models: ModelSet) -> Job:
    if models.needs_classes:
        raise Conflict("Say what its classes mean first.")
    return _start(Job(camera=models.camera, kind=Job.Kind.COMPARE, made_by=user, model_set=models))


@transaction.atomic
def _start(job: Job) -> Job:
    job.camera.site.lock()
    if other := job.camera.jobs.filter(status__in=Job.ACTIVE).first():
        raise Conflict(f"{other.get_kind_display()} is under way for this camera. Wait for that, or cancel it.")
    job.save()
    tasks.queue("teach", job.pk)
    return job


def cancel(job: Job) -> None:
    Job.objects.filter(pk=job.pk, status__in=Job.ACTIVE).update(status=Job.Status.CANCELLED, note="")
