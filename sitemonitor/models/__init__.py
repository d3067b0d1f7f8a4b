from sitemonitor.models import alerts, crews, intake, live, portions, streams  # noqa: F401
from sitemonitor.models.accounts import Membership, Role, SignInAttempt
from sitemonitor.models.cameras import Camera, Zone
from sitemonitor.models.corrections import Correction, SignOff
from sitemonitor.models.footage import Chunk, Recording, Track
from sitemonitor.models.machines import Machine, Material, Setup
from sitemonitor.models.sites import Break, Shift, Site
from sitemonitor.models.teaching import Activation, Frame, Job, ModelSet
from sitemonitor.models.timeline import Cycle, Load, Reading, Reason, Source, StaleDay, State, Stop, Summary

__all__ = [
    "Activation",
    "Break",
    "Camera",
    "Chunk",
    "Correction",
    "Cycle",
    "Frame",
    "Job",
    "Load",
    "Machine",
    "Material",
    "Membership",
    "ModelSet",
    "Reading",
    "Reason",
    "Recording",
    "Role",
    "Setup",
    "Shift",
    "SignInAttempt",
    "SignOff",
    "Site",
    "Source",
    "StaleDay",
    "State",
    "Stop",
    "Summary",
    "Track",
    "Zone",
]
