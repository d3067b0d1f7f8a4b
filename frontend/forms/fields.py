from typing import Any

from django import forms
from django.forms.fields import InvalidJSONInput

from sitemonitor.models.base import between, plausible
from sitemonitor.models.cameras import MAX_CORNERS
from sitemonitor.models.sites import WEEKDAYS
from sitemonitor.periods import EARLIEST, LATEST


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")

    def validate(self, value: Any) -> None:
        super().validate(value)
        if value and not EARLIEST.date() <= value <= LATEST.date():
            raise forms.ValidationError(f"Enter a day between {EARLIEST.year} and {LATEST.year}.")


class LocalTime(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
    default_validators = [plausible]


class EpochSeconds(forms.FloatField):
    default_validators = between(EARLIEST.timestamp(), LATEST.timestamp())


class Corners(forms.JSONField):
    """Counts the brackets before parsing, since the parser recurses on each."""

    def to_python(self, value: Any) -> Any:
        if str(value).count("[") > MAX_CORNERS + 1 or "{" in str(value):
            raise forms.ValidationError(f"Enter up to {MAX_CORNERS} corners, each as [x, y].")
        return super().to_python(value)

    def bound_data(self, data: Any, initial: Any) -> Any:
        return InvalidJSONInput(data or "")


class Weekdays(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self) -> None:
        super().__init__(choices=list(WEEKDAYS.items()), label="Starts on", initial="1234567")

    def prepare_value(self, value: Any) -> list[str]:
        return list(value or "")

    def clean(self, value: Any) -> str:
        return "".join(sorted(set(super().clean(value))))
