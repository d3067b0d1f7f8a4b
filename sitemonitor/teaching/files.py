"""Removes a frame's, a model's or a log's files with its row, also when its parent goes."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import FileField
from django.db.models.signals import post_delete
from django.dispatch import receiver

from sitemonitor.models import Frame, Log, ModelSet


@receiver(post_delete, sender=Frame)
@receiver(post_delete, sender=ModelSet)
@receiver(post_delete, sender=Log)
def remove_files(instance: Frame | ModelSet | Log, **_: Any) -> None:
    fields = (field.name for field in instance._meta.fields if isinstance(field, FileField))
    for file in filter(None, (getattr(instance, name) for name in fields)):
        transaction.on_commit(partial(file.storage.delete, str(file.name)))
