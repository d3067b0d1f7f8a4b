"""Fine-tunes a camera's models on its checked frames."""

import importlib
import tempfile
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from recognition.errors import BadInput
from recognition.runtime import SHIPPED
from recognition.training.plan import Plan
from sitemonitor.models import ModelSet
from sitemonitor.teaching import frames, jobs, model_sets
from workers.teaching import comparing
from workers.teaching.running import Run

TRAINING_SHARE = 0.9  # of the job's progress; comparing has the rest


def train(run: Run) -> str:
    job, minutes = run.job, run.job.options
    if not jobs.can_train():
        raise BadInput(jobs.NO_TRAIN_EXTRA)
    run.update(note="Getting ready")
    start, split = jobs.lesson(job.camera, minutes)
    photos = [frames.photo(frame) for frame in split.training]

    def report(name: str, before: float, done: float, note: str) -> None:
        share = (before + done * minutes[name]) / sum(minutes.values())
        run.report(TRAINING_SHARE * share, f"{name.capitalize()}: {note}")

    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        files: dict[str, Path] = {}
        for name in minutes:
            progress = partial(report, name, sum(minutes[trained] for trained in files))
            files[name] = Path(folder) / f"{name}.onnx"
            plan = Plan(files[name], minutes[name], _starting_file(start, name), tuning=True, progress=progress)
            importlib.import_module(f"recognition.training.{name}").train(photos, plan)
        now = timezone.localtime(timezone=job.camera.site.zone)
        title = f"{' and '.join(minutes).capitalize()} from {len(photos)} frames, {now.day} {now:%b %Y %H:%M}"
        with transaction.atomic():
            run.update()
            job.model_set = model_sets.derived(start, files, name=title, learned=split.learned, made_by=job.made_by)
            run.update(model_set=job.model_set)
    return comparing.compare(run, TRAINING_SHARE)


def _starting_file(start: ModelSet, name: str) -> Path:
    """Training cannot go on from an ultralytics detector."""
    file = getattr(start, name)
    return Path(file.path) if file and not (name == "detector" and start.classes) else SHIPPED / f"{name}.onnx"
