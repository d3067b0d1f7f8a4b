"""Loads, takes in, activates and rolls back a pupil's models. A model is only ever opened as ONNX."""

import ast
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from recognition.errors import BadInput, naming
from recognition.labels import POSTURES, kind_of, plain
from recognition.runtime import MAX_MODEL_BYTES, SHIPPED, Model
from recognition.sensors.recognizer import Recognizer
from recognition.video.detector import KINDS
from recognition.video.sightings import Eyes
from sitemonitor import storage
from sitemonitor.errors import Conflict, refusing
from sitemonitor.models import Camera, ModelSet, Reading
from sitemonitor.models.teaching import Pupil
from sitemonitor.teaching import recognizers
from sitemonitor.timeline import recount, stale

MEANINGS = (*KINDS, *POSTURES, "ignore")
MAX_CLASSES = 900  # a form takes a thousand fields


def eyes(models: ModelSet | None) -> Eyes:
    loaded = Eyes.load()
    for file in filter(None, (models.detector, models.pose) if models else ()):
        with naming(Path(str(models))), storage.local(file) as path:
            loaded = loaded.using(Model(path), models.classes if models else {})
    return loaded


def fingerprints(loaded: Eyes) -> str:
    """Of the models that look at pictures. The rhythm model runs at each recount, which names it."""
    return " ".join(f"{job}:{loaded.fingerprints[job]}" for job in ("detector", "pose"))


def derived(start: ModelSet, files: Mapping[str, Path], **fields: Any) -> ModelSet:
    """A new set with these files for their jobs, and those of `start` for the others."""
    kept = {"learned": start.learned, "classes": {} if "detector" in files else start.classes}
    models = ModelSet(**ModelSet.of(start.pupil), **(kept | fields))
    for job in ("detector", "pose", "recognizer"):
        if job in files or getattr(start, job):
            with files[job].open("rb") if job in files else storage.opened(getattr(start, job)) as file:
                getattr(models, job).save("model.onnx", File(file), save=False)
    models.save()
    return models


def upload(user: Any, pupil: Pupil, file: File) -> ModelSet:
    """The file takes the place of the model in use that does its job. It is tried before it is kept."""
    with refusing(f"{file.name}: "), tempfile.NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as copy:
        if file.size > MAX_MODEL_BYTES:
            raise BadInput(f"the model is larger than the limit of {MAX_MODEL_BYTES // 2**20} MB")
        shutil.copyfileobj(file, copy)
        copy.flush()
        model, start = Model(Path(copy.name)), ModelSet.active(pupil)
        job, fields = _for_camera(model) if isinstance(pupil, Camera) else _for_sensors(model, start)
        return derived(start, {job: Path(copy.name)}, name=str(file.name)[:100], made_by=user, **fields)


def from_shipped(user: Any, pupil: Pupil, method: str) -> ModelSet:
    """A paper's recognizer, to compare and activate like any other."""
    files = {"recognizer": SHIPPED / f"{method}.onnx"}
    return derived(ModelSet.active(pupil), files, name=f"Shipped {method} model", made_by=user, learned={})


def _for_camera(model: Model) -> tuple[str, dict[str, Any]]:
    job = model.facts.get("job")
    classes = {} if job in ("detector", "pose") else _guessed_classes(model)
    # Any class will do as the excavator here: whether it runs is what is tried.
    Eyes.load().using(model, dict.fromkeys(list(classes)[:1], "excavator"))
    return "pose" if job == "pose" else "detector", {"classes": classes, "needs_classes": True} if classes else {}


def _for_sensors(model: Model, start: ModelSet) -> tuple[str, dict[str, Any]]:
    if (kind := Recognizer(model).kind) != recognizers.kind_for(start):
        raise BadInput(f"this is a model for {kind} sensors")
    return "recognizer", {"learned": {}}


def _guessed_classes(model: Model) -> dict[str, str]:
    try:
        names = [str(name) for name in ast.literal_eval(model.metadata.get("names", "{}")).values()]
    except (ValueError, SyntaxError, AttributeError, TypeError, MemoryError, RecursionError):
        raise BadInput("the names of its classes cannot be read") from None
    if len(names) > MAX_CLASSES:
        raise BadInput(f"it has {len(names)} classes; the limit is {MAX_CLASSES}")
    guesses = {name: plain(name) if plain(name) in POSTURES else kind_of(name) for name in names}
    return {name: guess if guess in MEANINGS else "ignore" for name, guess in guesses.items()}


@transaction.atomic
def map_classes(models: ModelSet, classes: dict[str, str]) -> None:
    models.site.lock()
    if models.activations.exists():
        raise Conflict("These models have been in use, so their classes stay. Upload the file again to map it anew.")
    models.classes, models.needs_classes, models.comparison = classes, False, {}
    with refusing():
        eyes(models)
    models.save()


@transaction.atomic
def activate(user: Any, models: ModelSet) -> None:
    models.site.lock()
    if models.needs_classes:
        raise Conflict("Say what its classes mean first.")
    if ModelSet.active(models.pupil).pk != models.pk:
        models.pupil.activations.create(model_set=models, made_by=user)
        take_effect(models.pupil)


def take_effect(pupil: Pupil) -> None:
    """Samples are kept, so all of them are read again. Video is read again only when someone asks."""
    if not isinstance(pupil, Camera):
        stale.readings(Reading.objects.filter(stream__in=recognizers.streams_of(pupil)))
        recount.soon(ModelSet.active(pupil).site)


@transaction.atomic
def roll_back(user: Any, models: ModelSet) -> None:
    """Names the set to leave, so that a second click does not go back a second step."""
    models.site.lock()
    latest = models.pupil.activations.filter(undone_at=None).first()
    if not latest or latest.model_set != models:
        raise Conflict(f"“{models}” is not in use.")
    latest.undone_by, latest.undone_at = user, timezone.now()
    latest.save()
    take_effect(models.pupil)
