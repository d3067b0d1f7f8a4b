"""Teaching a camera its site: the page of its steps, the editor, and labels in and out."""

import tempfile
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify
from django.views.decorators.cache import never_cache

from frontend.forms.teaching import ImportForm, LabelsForm, ModelForm, PickForm, TrainForm
from frontend.views.base import Page, posted, site_view, submitted
from frontend.views.dashboards import paged
from recognition.training.photos import KEPT_SIDE
from sitemonitor.models import Camera, Frame, Job, ModelSet, Role
from sitemonitor.teaching import archive, frames, jobs, model_sets
from sitemonitor.teaching.split import MIN_FRAMES

THUMBNAIL_SIDE = 400
FORMS: dict[str, type[forms.Form]] = {"pick": PickForm, "train": TrainForm, "labels": ImportForm, "model": ModelForm}


def _own(page: Page, pk: int) -> Frame:
    return get_object_or_404(Frame, pk=pk, camera__site=page.site)


def _import(page: Page, camera: Camera, file: Any) -> None:
    found = archive.read(file)
    new, unlabelled = frames.add(camera, found), sum(not frame.row.checked for frame in found)
    text = f"Frames imported: {new} new, {len(found) - new} already here."
    messages.success(
        page.request, text + f" With no label file, and so left to check: {unlabelled}." * bool(unlabelled)
    )


def _act(page: Page, camera: Camera, name: str, form: Any) -> object:
    user, given = page.request.user, form.cleaned_data
    actions: dict[str, Callable[[], object]] = {
        "pick": lambda: jobs.pick(user, camera, given["count"]),
        "train": lambda: jobs.train(user, camera, form.shared_out()),
        "labels": lambda: _import(page, camera, given["labels"]),
        "model": lambda: model_sets.upload(user, camera, given["model"]),
    }
    return actions[name]()


@site_view(Role.ADMIN)
def teach(page: Page, pk: int) -> HttpResponse:
    camera = get_object_or_404(page.site.cameras, pk=pk)
    shown, asked = {name: shape() for name, shape in FORMS.items()}, page.request.POST.get("do", "")
    if asked in FORMS:
        form = shown[asked] = FORMS[asked](page.request.POST, page.request.FILES)
        # Not in `submitted`'s transaction, which on SQLite would keep all writers waiting while a file is read.
        try:
            if form.is_valid():
                made = _act(page, camera, asked, form)
                return redirect(page.url("models", made.pk) if isinstance(made, ModelSet) else page.url("teach", pk))
        except ValidationError as error:
            form.add_error(None, error)
        messages.error(
            page.request, " ".join(str(problem) for problems in form.errors.values() for problem in problems)
        )
    return page.render(
        "teaching/camera.html",
        camera=camera,
        forms=shown,
        job=camera.jobs.first(),
        frames=paged(page, camera.frames.all(), "frames"),
        checked=camera.frames.filter(checked=True).count(),
        unchecked=camera.frames.filter(checked=False).first(),
        min_frames=MIN_FRAMES,
        cannot_train="" if jobs.can_train() else jobs.NO_TRAIN_EXTRA,
        active=ModelSet.active(camera),
        previous=ModelSet.active(camera, skip=1),
        activations=camera.activations.select_related("model_set", "made_by", "undone_by")[:10],
    )


@site_view(Role.ADMIN)
def job(page: Page, pk: int) -> HttpResponse:
    """A job's progress, for the page that waits for it; a POST cancels it."""
    found = get_object_or_404(Job, pk=pk, camera__site=page.site)
    if page.request.method == "POST":
        jobs.cancel(found)
        return redirect(page.url("teach", found.camera_id))
    response = page.render("teaching/job.html", job=found)
    if not found.is_active:
        response["HX-Redirect"] = (
            page.url("models", found.model_set_id)
            if found.model_set_id and found.status == Job.Status.DONE
            else page.url("teach", found.camera_id)
        )
    return response


@site_view(Role.ADMIN)
def label(page: Page, pk: int) -> HttpResponse:
    frame = _own(page, pk)
    others = frame.camera.frames.exclude(pk=pk)
    waiting = others.filter(checked=False)
    onward = page.url("label", first.pk) if (first := waiting.first()) else page.url("teach", frame.camera_id)
    if "delete" in page.request.POST:
        frame.delete()
        return redirect(onward)
    form = LabelsForm(posted(page.request), instance=_own(page, pk))
    if submitted(form, form.save):
        return redirect(page.url("teach", frame.camera_id) if frame.checked else onward)
    return page.render("teaching/label.html", frame=frame, form=form, waiting=waiting.count())


@never_cache
@site_view(Role.ADMIN)
def picture(page: Page, pk: int) -> HttpResponse:
    side = THUMBNAIL_SIDE if "small" in page.request.GET else KEPT_SIDE
    return HttpResponse(frames.jpeg(frames.masked(_own(page, pk)), side), "image/jpeg")


@site_view(Role.ADMIN)
def export(page: Page, pk: int) -> FileResponse:
    camera, file = get_object_or_404(page.site.cameras, pk=pk), tempfile.TemporaryFile()  # noqa: SIM115
    archive.write(camera, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{slugify(camera.name) or 'camera'}-labels.zip")
