import datetime
import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sitemonitor.models.base
import sitemonitor.models.cameras
import sitemonitor.models.footage
import sitemonitor.models.sites
import sitemonitor.models.teaching


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Machine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "idle_fuel_l_per_h",
                    models.FloatField(
                        default=3.8,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(500),
                        ],
                        verbose_name="fuel at idle",
                    ),
                ),
                (
                    "trucks",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="For the estimate of what one more would add.",
                        null=True,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="trucks that serve it",
                    ),
                ),
                (
                    "retired_on",
                    models.DateField(
                        blank=True,
                        help_text="From this day it has no target and is left off the pages. Its history stays.",
                        null=True,
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Material",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "bank_density",
                    models.FloatField(
                        help_text="In the ground, before digging.",
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "swell",
                    models.FloatField(
                        help_text="0.25 where digging adds 25% to the volume.",
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SignInAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("username", models.CharField(max_length=150)),
                ("address", models.CharField(max_length=64)),
                ("at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("time_zone", models.CharField(max_length=64, validators=[sitemonitor.models.sites.known_zone])),
                (
                    "units",
                    models.CharField(
                        choices=[("metric", "Metric (m³, tonnes, litres)"), ("us", "US (yd³, short tons, gallons)")],
                        default="metric",
                        max_length=8,
                    ),
                ),
                ("currency", models.CharField(blank=True, help_text="Such as EUR or $.", max_length=8)),
                (
                    "fuel_price",
                    models.FloatField(
                        blank=True,
                        help_text="For the cost of idling.",
                        null=True,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000.0),
                        ],
                    ),
                ),
                ("simulated", models.BooleanField(default=False, editable=False)),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("rhythm", "By slew and the machine's own rhythm"),
                            ("paper", "By postures and a fixed abnormal window"),
                        ],
                        default="rhythm",
                        max_length=8,
                        verbose_name="counting method",
                    ),
                ),
                (
                    "idle_s",
                    models.FloatField(
                        default=10.0,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(300.0),
                        ],
                        verbose_name="idle after (s)",
                    ),
                ),
                (
                    "min_confidence",
                    models.FloatField(
                        default=0.5,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="least confidence",
                    ),
                ),
                (
                    "min_iou",
                    models.FloatField(
                        default=0.0,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="least box overlap (IoU)",
                    ),
                ),
                (
                    "abnormal_from_s",
                    models.FloatField(
                        default=2.0,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(60),
                        ],
                        verbose_name="abnormal window from (s)",
                    ),
                ),
                (
                    "abnormal_to_s",
                    models.FloatField(
                        default=6.0,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(60),
                        ],
                        verbose_name="abnormal window to (s)",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Camera",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "url",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\Artsps?://\\S+\\Z", "Enter an rtsp:// or rtsps:// address."
                            )
                        ],
                    ),
                ),
                (
                    "clock_offset_s",
                    models.FloatField(
                        default=0,
                        help_text="Added to the camera's time: 90 if its clock is 90 seconds slow.",
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(-31622400.0),
                            django.core.validators.MaxValueValidator(31622400.0),
                        ],
                        verbose_name="clock correction (s)",
                    ),
                ),
                (
                    "machines",
                    models.ManyToManyField(
                        blank=True,
                        help_text="With one machine here and one excavator in view, its work is counted without asking.",
                        related_name="cameras",
                        to="sitemonitor.machine",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="cameras", to="sitemonitor.site"
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ModelSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("detector", models.FileField(blank=True, upload_to=sitemonitor.models.teaching.stored_name)),
                ("pose", models.FileField(blank=True, upload_to=sitemonitor.models.teaching.stored_name)),
                ("classes", models.JSONField(default=dict)),
                ("needs_classes", models.BooleanField(default=False)),
                ("learned", models.JSONField(default=dict)),
                ("comparison", models.JSONField(default=dict)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="model_sets", to="sitemonitor.camera"
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("pick", "Picking frames"), ("train", "Training"), ("compare", "Comparing")],
                        max_length=8,
                    ),
                ),
                ("options", models.JSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("note", models.TextField(blank=True)),
                ("heartbeat", models.DateTimeField(default=django.utils.timezone.now)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="sitemonitor.camera"
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "model_set",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="jobs",
                        to="sitemonitor.modelset",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Activation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="activations", to="sitemonitor.camera"
                    ),
                ),
                (
                    "model_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="activations",
                        to="sitemonitor.modelset",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("file", models.FileField(upload_to=sitemonitor.models.footage.stored_name)),
                ("name", models.CharField(max_length=255)),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                (
                    "started_at",
                    models.DateTimeField(
                        help_text="By the camera's own clock.", validators=[sitemonitor.models.base.plausible]
                    ),
                ),
                ("uploaded_at", models.DateTimeField(auto_now_add=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0, help_text="From 0 to 1.")),
                ("error", models.TextField(blank=True)),
                ("warnings", models.JSONField(default=list)),
                ("checkpoint", models.TextField(blank=True)),
                ("fully_read", models.BooleanField(default=False)),
                ("ticket", models.IntegerField(default=0)),
                ("attempts", models.IntegerField(default=0)),
                ("heartbeat", models.DateTimeField(default=django.utils.timezone.now)),
                ("needs_binding", models.BooleanField(default=False)),
                ("reading_with", models.CharField(blank=True, max_length=100)),
                (
                    "model_name",
                    models.CharField(blank=True, help_text="The set of models that read it.", max_length=100),
                ),
                (
                    "read_with",
                    models.CharField(blank=True, help_text="The start of each model file's SHA-256.", max_length=100),
                ),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="recordings", to="sitemonitor.camera"
                    ),
                ),
                (
                    "model_set",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="sitemonitor.modelset",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-start", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Setup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "valid_from",
                    models.DateField(
                        default=datetime.date(1970, 1, 1),
                        validators=[
                            django.core.validators.MinValueValidator(datetime.date(1970, 1, 1)),
                            django.core.validators.MaxValueValidator(datetime.date(2200, 1, 1)),
                        ],
                        verbose_name="applies from",
                    ),
                ),
                (
                    "bucket_m3",
                    models.FloatField(
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="bucket",
                    ),
                ),
                (
                    "fill",
                    models.FloatField(
                        default=1.0,
                        help_text="From 0.8 in hard clay to 1.05 in loam.",
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                ("bank_density", models.FloatField(editable=False, null=True)),
                ("swell", models.FloatField(editable=False, null=True)),
                (
                    "target_m3",
                    models.FloatField(
                        blank=True,
                        help_text="Loose volume.",
                        null=True,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(1000000.0),
                        ],
                        verbose_name="target per shift",
                    ),
                ),
                (
                    "target_loads",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(10000.0),
                        ],
                        verbose_name="target loads per shift",
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=200)),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="setups", to="sitemonitor.machine"
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        blank=True,
                        help_text="Needed for bank volume and weight.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        to="sitemonitor.material",
                    ),
                ),
            ],
            options={
                "ordering": ["valid_from"],
            },
        ),
        migrations.CreateModel(
            name="SignOff",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("pattern", models.JSONField()),
                ("note", models.CharField(blank=True, max_length=200)),
                ("closed_at", models.DateTimeField(auto_now_add=True)),
                ("reopened_at", models.DateTimeField(null=True)),
                (
                    "closed_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "reopened_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sign_offs", to="sitemonitor.site"
                    ),
                ),
            ],
            options={
                "ordering": ["-first_day", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("start", models.TimeField()),
                ("end", models.TimeField(help_text="An end before the start is on the next day.")),
                (
                    "weekdays",
                    models.CharField(
                        default="1234567",
                        max_length=7,
                        validators=[django.core.validators.RegexValidator("\\A[1-7]+\\Z")],
                        verbose_name="starts on",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shifts", to="sitemonitor.site"
                    ),
                ),
            ],
            options={
                "ordering": ["start", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.IntegerField(
                        choices=[(1, "Viewer"), (2, "Manager"), (3, "Admin")],
                        default=1,
                        help_text="Viewers read. Managers also upload, correct and sign off. Admins also set up the site.",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="sitemonitor.site"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="material",
            name="site",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="materials", to="sitemonitor.site"
            ),
        ),
        migrations.AddField(
            model_name="machine",
            name="site",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="machines", to="sitemonitor.site"
            ),
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("add", "Added a cycle"),
                            ("confirm", "Confirmed a cycle"),
                            ("reject", "Rejected a cycle"),
                            ("reclassify", "Reclassified a cycle"),
                            ("reason", "Gave a stop its reason"),
                            ("track", "Named a track"),
                            ("tally", "Entered a tally"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField(validators=[sitemonitor.models.base.plausible])),
                ("until", models.DateTimeField(blank=True, null=True, validators=[sitemonitor.models.base.plausible])),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[("truck", "Into a truck"), ("ground", "Onto the ground"), ("abnormal", "Abnormal")],
                        max_length=8,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("truck", "Waiting for a truck"),
                            ("break", "Break"),
                            ("breakdown", "Breakdown"),
                            ("service", "Refuelling or service"),
                            ("weather", "Weather"),
                            ("instructions", "Waiting for instructions"),
                            ("off_shift", "Outside shifts"),
                            ("other", "Other"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "cycles",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20000),
                        ],
                    ),
                ),
                (
                    "loads",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            sitemonitor.models.base.finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(20000),
                        ],
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=200)),
                ("of_abnormal", models.BooleanField(default=False, editable=False)),
                ("box", models.JSONField(default=list, editable=False)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(editable=False, null=True)),
                (
                    "camera",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sitemonitor.camera",
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="sitemonitor.machine",
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="corrections",
                        to="sitemonitor.recording",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="corrections", to="sitemonitor.site"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Break",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("start", models.TimeField()),
                ("end", models.TimeField(help_text="An end before the start is on the next day.")),
                (
                    "weekdays",
                    models.CharField(
                        default="1234567",
                        max_length=7,
                        validators=[django.core.validators.RegexValidator("\\A[1-7]+\\Z")],
                        verbose_name="starts on",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="breaks", to="sitemonitor.site"
                    ),
                ),
            ],
            options={
                "ordering": ["start", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StaleDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField(db_index=True)),
                ("mark", models.UUIDField(default=uuid.uuid4)),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sitemonitor.machine"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="State",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "state",
                    models.CharField(
                        choices=[("working", "Working"), ("idle", "Idle"), ("off", "Off"), ("unseen", "Unseen")],
                        max_length=8,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("truck", "Waiting for a truck"),
                            ("break", "Break"),
                            ("breakdown", "Breakdown"),
                            ("service", "Refuelling or service"),
                            ("weather", "Weather"),
                            ("instructions", "Waiting for instructions"),
                            ("off_shift", "Outside shifts"),
                            ("other", "Other"),
                        ],
                        max_length=12,
                    ),
                ),
                ("in_shift", models.BooleanField(default=True)),
                ("in_break", models.BooleanField(default=False)),
                (
                    "camera",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sitemonitor.camera",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="sitemonitor.machine"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stop",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("seconds", models.FloatField()),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("truck", "Waiting for a truck"),
                            ("break", "Break"),
                            ("breakdown", "Breakdown"),
                            ("service", "Refuelling or service"),
                            ("weather", "Weather"),
                            ("instructions", "Waiting for instructions"),
                            ("off_shift", "Outside shifts"),
                            ("other", "Other"),
                        ],
                        max_length=12,
                    ),
                ),
                ("reviewed", models.BooleanField(default=False)),
                ("note", models.CharField(blank=True, max_length=200)),
                (
                    "camera",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sitemonitor.camera",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="sitemonitor.machine"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "level",
                    models.CharField(
                        choices=[
                            ("month", "Month"),
                            ("day", "Day"),
                            ("part", "Part"),
                            ("hour", "Hour"),
                            ("latest", "Latest"),
                        ],
                        max_length=6,
                    ),
                ),
                ("sums", models.JSONField()),
                ("cycle_times", models.BinaryField()),
                ("longest_stop_s", models.FloatField(default=0)),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="sitemonitor.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Track",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("number", models.IntegerField()),
                ("complete", models.BooleanField(default=False)),
                (
                    "binding",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("none", "Not assigned"),
                            ("person", "Named by a person"),
                            ("zone", "By its work area"),
                            ("only", "The camera's only machine"),
                            ("continued", "Continues the previous file"),
                            ("ignored", "Left out"),
                        ],
                        max_length=10,
                    ),
                ),
                ("box", models.JSONField(default=list)),
                ("first_box", models.JSONField(default=list)),
                ("last_box", models.JSONField(default=list)),
                (
                    "machine",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tracks",
                        to="sitemonitor.machine",
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tracks", to="sitemonitor.recording"
                    ),
                ),
            ],
            options={
                "ordering": ["start", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("work", models.TextField(blank=True)),
                (
                    "counted_with",
                    models.CharField(blank=True, help_text="The decoder's model, where it used one.", max_length=100),
                ),
                ("stale", models.BooleanField(default=True)),
                ("version", models.IntegerField(default=0)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sitemonitor.camera"
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readings",
                        to="sitemonitor.machine",
                    ),
                ),
                (
                    "track",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sitemonitor.track"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cycle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("dump_at", models.DateTimeField(help_text="When it counts; for an abnormal cycle, its end.")),
                (
                    "kind",
                    models.CharField(
                        choices=[("counted", "Counted"), ("abnormal", "Abnormal"), ("rejected", "Rejected")],
                        default="counted",
                        max_length=8,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("camera", "Counted from video"),
                            ("person", "Added by a person"),
                            ("tally", "Manual tally"),
                        ],
                        default="camera",
                        max_length=6,
                    ),
                ),
                ("reviewed", models.BooleanField(default=False)),
                ("confidence", models.FloatField(null=True)),
                (
                    "read_with",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        help_text="Its recording's models and its reading's.",
                        max_length=100,
                    ),
                ),
                ("to_truck", models.BooleanField(default=False)),
                ("cycle_time_s", models.FloatField(null=True)),
                ("dig_s", models.FloatField(null=True)),
                ("swing_s", models.FloatField(null=True)),
                ("dumping_s", models.FloatField(null=True)),
                ("return_s", models.FloatField(null=True)),
                ("slew_deg", models.FloatField(null=True)),
                ("loose_m3", models.FloatField(null=True)),
                ("bank_m3", models.FloatField(null=True)),
                ("tonnes", models.FloatField(null=True)),
                (
                    "camera",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sitemonitor.camera",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, to="sitemonitor.machine"
                    ),
                ),
                (
                    "track",
                    models.ForeignKey(
                        db_index=False,
                        help_text="Only while unassigned.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="sitemonitor.track",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("data", models.BinaryField()),
                (
                    "track",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="sitemonitor.track",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Zone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[("area", "Work area"), ("ignore", "Ignore zone"), ("mask", "Privacy mask")],
                        default="area",
                        max_length=8,
                    ),
                ),
                (
                    "polygon",
                    models.JSONField(validators=[sitemonitor.models.cameras.valid_polygon], verbose_name="corners"),
                ),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="zones", to="sitemonitor.camera"
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        blank=True,
                        help_text="For a work area: the excavator that works in it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="sitemonitor.machine",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Frame",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source", models.CharField(max_length=12)),
                ("at_s", models.FloatField()),
                ("name", models.CharField(max_length=300)),
                ("file", models.FileField(upload_to=sitemonitor.models.teaching.stored_name)),
                (
                    "labels",
                    models.JSONField(blank=True, default=list, validators=[sitemonitor.models.teaching.valid_labels]),
                ),
                ("doubt", models.FloatField(default=0)),
                ("checked", models.BooleanField(default=False)),
                (
                    "camera",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="frames", to="sitemonitor.camera"
                    ),
                ),
            ],
            options={
                "ordering": ["checked", "-doubt", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("camera", "source", "at_s"), name="one_frame_per_moment")
                ],
            },
        ),
        migrations.CreateModel(
            name="Load",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("last_dump_at", models.DateTimeField()),
                ("passes", models.IntegerField()),
                ("exchange_s", models.FloatField(help_text="Until the next truck arrived.", null=True)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("camera", "Counted from video"),
                            ("person", "Added by a person"),
                            ("tally", "Manual tally"),
                        ],
                        default="camera",
                        max_length=6,
                    ),
                ),
                (
                    "camera",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="sitemonitor.camera",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="sitemonitor.machine"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["machine", "last_dump_at"], name="sitemonitor_machine_c015e8_idx")],
            },
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(fields=["camera", "end"], name="sitemonitor_camera__b560ea_idx"),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(fields=["camera", "status"], name="sitemonitor_camera__caa11d_idx"),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(
                condition=models.Q(("needs_binding", True)), fields=["camera", "end"], name="unbound_recordings"
            ),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(
                condition=models.Q(("warnings", []), _negated=True), fields=["camera", "end"], name="warned_recordings"
            ),
        ),
        migrations.AddConstraint(
            model_name="setup",
            constraint=models.UniqueConstraint(fields=("machine", "valid_from"), name="one_setup_per_day"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("site", "user"), name="one_role_per_site"),
        ),
        migrations.AddConstraint(
            model_name="machine",
            constraint=models.UniqueConstraint(fields=("site", "name"), name="one_machine_per_name"),
        ),
        migrations.AddIndex(
            model_name="correction",
            index=models.Index(fields=["machine", "at"], name="sitemonitor_machine_f2b9f7_idx"),
        ),
        migrations.AddIndex(
            model_name="correction",
            index=models.Index(fields=["site", "at"], name="sitemonitor_site_id_ad4d87_idx"),
        ),
        migrations.AddConstraint(
            model_name="staleday",
            constraint=models.UniqueConstraint(fields=("machine", "day"), name="one_stale_day"),
        ),
        migrations.AddIndex(
            model_name="state",
            index=models.Index(fields=["machine", "start"], name="sitemonitor_machine_5b4e4f_idx"),
        ),
        migrations.AddIndex(
            model_name="stop",
            index=models.Index(fields=["machine", "start"], name="sitemonitor_machine_9e6ebb_idx"),
        ),
        migrations.AddConstraint(
            model_name="summary",
            constraint=models.UniqueConstraint(fields=("machine", "level", "start"), name="one_summary_per_period"),
        ),
        migrations.AddIndex(
            model_name="track",
            index=models.Index(fields=["machine", "end"], name="sitemonitor_machine_1eb783_idx"),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(condition=models.Q(("stale", True)), fields=["camera", "start"], name="stale_readings"),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(fields=("machine", "start", "camera"), name="one_reading_per_hour"),
        ),
        migrations.AddIndex(
            model_name="cycle",
            index=models.Index(fields=["machine", "dump_at"], name="sitemonitor_machine_5da4f8_idx"),
        ),
        migrations.AddIndex(
            model_name="cycle",
            index=models.Index(
                condition=models.Q(("track__isnull", False)), fields=["track"], name="unassigned_cycles"
            ),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["track", "end"], name="sitemonitor_track_i_44f590_idx"),
        ),
    ]
