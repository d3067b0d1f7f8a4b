"""What spare workers have read ahead in a long recording. The recording's own job uses it, or does without."""

from django.db import models

from sitemonitor.models.footage import Recording


class Portion(models.Model):
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="portions")
    start_s = models.FloatField()
    until_s = models.FloatField()
    checkpoint = models.TextField(blank=True)

    class Meta:
        ordering = ["start_s"]


class PortionPiece(models.Model):
    portion = models.ForeignKey(Portion, models.CASCADE, related_name="pieces")
    until_s = models.FloatField()
    checkpoint = models.TextField(blank=True, help_text="Only where the recording's job may join the portion.")
    tracks = models.JSONField(help_text="Each track's signals, in base64.")

    class Meta:
        ordering = ["until_s"]
