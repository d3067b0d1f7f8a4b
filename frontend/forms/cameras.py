"""Cameras and their zones."""

from django import forms

from frontend.forms.base import OnSite
from frontend.forms.fields import Corners
from sitemonitor.actions import recordings
from sitemonitor.models import Camera, Zone


class CameraForm(OnSite):
    move = forms.BooleanField(
        label="Apply the clock correction to recordings already here",
        required=False,
        help_text="Otherwise it applies to new uploads only.",
    )

    class Meta:
        model = Camera
        fields = ["name", "machines", "clock_offset_s"]
        widgets = {"machines": forms.CheckboxSelectMultiple}

    def prepare(self) -> None:
        if not self.instance.pk:
            del self.fields["move"]
            machines = list(self.site.machines.all())
            self.initial["machines"] = machines if len(machines) == 1 else []

    def save(self, commit: bool = True) -> Camera:
        camera = super().save()
        if self.cleaned_data.get("move"):
            recordings.apply_clock(camera)
        return camera


class ZoneForm(OnSite):
    class Meta:
        model = Zone
        fields = ["name", "kind", "machine", "polygon"]
        field_classes = {"polygon": Corners}
        widgets = {"polygon": forms.TextInput}
        help_texts = {"polygon": "Click the picture, or type fractions of it: [[0.1, 0.1], [0.5, 0.1], [0.5, 0.6]]"}

    def prepare(self) -> None:
        self.initial["polygon"] = []
