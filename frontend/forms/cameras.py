"""Cameras and their zones."""

from typing import Any

from django import forms

from frontend.forms.base import OnSite
from frontend.forms.fields import Corners
from sitemonitor import addresses
from sitemonitor.actions import recordings
from sitemonitor.models import Camera, Zone


class AddressInput(forms.TextInput):
    """Never sends a password back to the browser, not even one that was just typed."""

    stored = ""

    def format_value(self, value: Any) -> str:
        text = value or ""
        kept = text == self.stored or addresses.shown(text) == text
        return addresses.shown(text, addresses.HIDDEN if kept else addresses.FORGOTTEN)


class CameraForm(OnSite):
    move = forms.BooleanField(
        label="Apply the clock correction to recordings already here",
        required=False,
        help_text="Otherwise it applies to new uploads only.",
    )

    class Meta:
        model = Camera
        fields = ["name", "machines", "url", "clock_offset_s"]
        widgets = {"machines": forms.CheckboxSelectMultiple, "url": AddressInput({"autocomplete": "off"})}
        labels = {"url": "Live address"}
        help_texts = {
            "url": "Such as rtsp://user:password@192.168.1.64:554/stream. Leave it empty if you only upload files.",
            "clock_offset_s": "Added to an uploaded file's start: 90 if the camera's clock is 90 seconds slow.",
        }

    def prepare(self) -> None:
        self.fields["url"].widget.stored = self.instance.url
        if not self.instance.pk:
            del self.fields["move"]
            machines = list(self.site.machines.all())
            self.initial["machines"] = machines if len(machines) == 1 else []

    def clean_url(self) -> str:
        # A form that is sent without the field leaves the address as it is.
        url = self.cleaned_data["url"] if "url" in self.data else self.instance.url
        return url and addresses.Address.of(url).completed(self.instance.url).text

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
