"""Removes a frame's or a model's files with its row, also when its camera goes."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from sitemonitor.models import Frame, ModelSet


@receiver(post_delete, sender=Frame)
@receiver(post_delete, sender=ModelSet)
def remove_files(instance: Frame | ModelSet, **_: Any) -> None:
    for file in filter(None, [instance.file] if isinstance(instance, Frame) else [instance.detector, instance.pose]):
        transaction.on_commit(partial(file.storage.delete, str(file.name)))
