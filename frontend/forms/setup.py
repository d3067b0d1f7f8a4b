from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password

from frontend.forms.fields import Day, Weekdays
from sitemonitor.actions import recordings, setups
from sitemonitor.models import Break, Camera, Machine, Material, Membership, Role, Setup, Shift, Site, Zone
from sitemonitor.models.sites import THRESHOLDS, time_zones
from sitemonitor.units import UNITS

UNIT_OF = {
    "bucket_m3": "volume",
    "target_m3": "volume",
    "bank_density": "density",
    "idle_fuel_l_per_h": "fuel_rate",
    "fuel_price": "fuel_price",
}


class InUnits(forms.ModelForm):
    """Shows and takes quantities in the site's units."""

    def convert(self, site: Site) -> None:
        self.units = {name: UNITS[site.units][UNIT_OF[name]] for name in self.fields if name in UNIT_OF}
        self.metric = {name: self.initial.get(name) for name in self.units}
        for name, unit in self.units.items():
            self.fields[name].label = f"{self.fields[name].label} ({unit})"
            if self.metric[name] is not None:
                self.initial[name] = float(f"{unit.shown(self.metric[name]):.6g}")

    def clean(self) -> dict[str, Any]:
        super().clean()
        for name, unit in self.units.items():
            if (entered := self.cleaned_data.get(name)) is not None:
                # A value that was left alone must not drift by the rounding of its way there and back.
                self.cleaned_data[name] = unit.stored(entered) if name in self.changed_data else self.metric[name]
        return self.cleaned_data


class SiteForm(InUnits):
    time_zone = forms.ChoiceField(choices=lambda: [("", "Choose…"), *((name, name) for name in time_zones())])

    class Meta:
        model = Site
        fields = ["name", "time_zone", "units", "currency", "fuel_price"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not self.instance.pk:
            del self.fields["currency"], self.fields["fuel_price"]
        self.convert(self.instance)


class ThresholdsForm(forms.ModelForm):
    day = Day(label="Day to preview on", required=False)

    class Meta:
        model = Site
        fields = THRESHOLDS
        help_texts = {
            "min_confidence": "Rhythm method: a dump that it is less sure of is not counted.",
            "min_iou": "Posture method: how much the boxes of a Stretching and a Bending must overlap.",
            "abnormal_to_s": "Posture method: a candidate this many seconds long is abnormal.",
        }


class OnSite(InUnits):
    def __init__(self, site: Site, data: Any, instance: Any = None) -> None:
        self.site = site
        super().__init__(data, instance=instance or self._meta.model(site=site))
        self.prepare()
        for field in self.fields.values():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                field.queryset = field.queryset.filter(site=site)
        self.convert(site)

    def prepare(self) -> None:
        """Adds and removes fields, and fills them in."""


class ShiftForm(OnSite):
    weekdays = Weekdays()

    class Meta:
        model: Any = Shift
        fields = ["name", "start", "end", "weekdays"]
        widgets = dict.fromkeys(["start", "end"], forms.TimeInput({"type": "time"}, "%H:%M"))


class BreakForm(ShiftForm):
    class Meta(ShiftForm.Meta):
        model = Break


class MachineForm(OnSite):
    retired_on = Day(required=False, help_text=Machine._meta.get_field("retired_on").help_text)
    valid_from = Day(
        label="Bucket, fill, material and targets apply from",
        help_text="Earlier days keep their figures. Choose an earlier day to correct those too.",
    )

    class Meta:
        model = Machine
        fields = ["name", "idle_fuel_l_per_h", "trucks", "retired_on"]

    def prepare(self) -> None:
        setup = self.instance.setup if self.instance.pk else Setup()
        self.fields |= forms.fields_for_model(Setup, setups.FIELDS)
        self.initial.update(forms.model_to_dict(setup, setups.FIELDS), valid_from=self.site.today())
        if setups.default_date(self.instance) != self.site.today():
            del self.fields["valid_from"]
        if not self.instance.pk:
            del self.fields["retired_on"]
        self.order_fields(["name", *setups.FIELDS, "valid_from"])

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if self.site.machines.filter(name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("The site already has a machine of this name.")
        return name

    def save(self, commit: bool = True) -> Machine:
        machine = super().save()
        values = {name: self.cleaned_data[name] for name in setups.FIELDS}
        setups.change(machine, self.cleaned_data.get("valid_from"), **values)
        return machine


class MaterialForm(OnSite):
    valid_from = Day(label="New numbers apply from", help_text="For machines that dig it. Earlier days keep theirs.")

    class Meta:
        model = Material
        fields = ["name", "bank_density", "swell"]

    def prepare(self) -> None:
        self.initial["valid_from"] = self.site.today()
        if not self.instance.pk:
            del self.fields["valid_from"]

    def save(self, commit: bool = True) -> Material:
        material = super().save()
        setups.apply_material(material, self.cleaned_data.get("valid_from", self.site.today()))
        return material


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
        widgets = {"polygon": forms.TextInput}
        help_texts = {"polygon": "Click the picture, or type fractions of it: [[0.1, 0.1], [0.5, 0.1], [0.5, 0.6]]"}

    def prepare(self) -> None:
        self.initial["polygon"] = []


class MemberForm(OnSite):
    username = User._meta.get_field("username").formfield(help_text="", validators=[User.username_validator])
    password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="For a new user, who can change it later. Leave it empty for someone who already has an account.",
    )
    field_order = ["username", "password", "role"]

    class Meta:
        model = Membership
        fields = ["role"]

    def prepare(self) -> None:
        if self.instance.pk:
            del self.fields["username"], self.fields["password"]

    def save(self, commit: bool = True) -> Membership:
        if not self.instance.pk:
            self.instance.user = self._user(self.cleaned_data["username"], self.cleaned_data["password"])
        elif self.instance.role != Role.ADMIN:
            setups.check_not_last_admin(self.instance)
        return super().save()

    def _user(self, username: str, password: str) -> User:
        user = User.objects.filter(username=username).first()
        if user and self.site.memberships.filter(user=user).exists():
            raise forms.ValidationError("This user is already part of the site.")
        if user and password:
            raise forms.ValidationError("That name is taken. To add the person who has it, leave the password empty.")
        if not user:
            validate_password(password)
        return user or User.objects.create_user(username, password=password)


class CalibrationForm(forms.Form):
    first = Day(label="First day")
    last = Day(label="Last day")
    measure = forms.ChoiceField(label="What was measured")
    total = forms.FloatField(min_value=0.001)

    def __init__(self, machine: Machine, data: Any) -> None:
        super().__init__(data)
        self.machine = machine
        self.units = {name: UNITS[machine.site.units][unit] for name, (_, unit) in setups.MEASURES.items()}
        choices = [(name, f"{label} ({self.units[name]})") for name, (label, _) in setups.MEASURES.items()]
        self.fields["measure"] = forms.ChoiceField(label="What was measured", choices=choices)

    def clean(self) -> dict[str, Any]:
        asked = self.cleaned_data
        if not self.errors:
            measured = self.units[asked["measure"]].stored(asked["total"])
            asked["result"] = setups.calibration(
                self.machine, asked["first"], asked["last"], asked["measure"], measured
            )
        return asked

    def save(self) -> None:
        asked = self.cleaned_data
        setups.calibrate(self.machine, asked["first"], asked["last"], asked["result"].fill)
