"""The demo site. Only its video is made up: its figures come from the same pipeline as any upload's."""

import json
import tempfile
from datetime import datetime, time, timedelta
from importlib.resources import files
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.db import transaction

from sitemonitor import tasks
from sitemonitor.actions import recordings, setups
from sitemonitor.models import Site

DEMO = json.loads((files("fixtures") / "demo.json").read_text())
START = time.fromisoformat(DEMO["start"])


@transaction.atomic
def create() -> Site:
    if site := Site.objects.filter(simulated=True).first():
        return site
    site = Site.objects.create(simulated=True, **DEMO["site"])
    end = datetime.combine(site.today(), START) + timedelta(seconds=DEMO["duration_s"])
    site.shifts.create(name=DEMO["shift"], start=START, end=end.time())
    machine = site.machines.create(**DEMO["machine"])
    setups.change(machine, material=site.materials.get(name=DEMO["material"]), **DEMO["setup"])
    site.cameras.create(name=DEMO["camera"]).machines.add(machine)
    tasks.queue("film_demo", site.pk)
    return site


def film(site: Site) -> None:
    from recognition.simulation.scenes import demo_scene

    camera = site.cameras.first()
    if not camera or camera.recordings.exists():
        return
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = Path(folder) / "simulated.mp4"
        demo_scene(DEMO["duration_s"]).write(path)
        yesterday = datetime.combine(site.today() - timedelta(days=1), START, site.zone)
        with path.open("rb") as video:
            recordings.add(camera, yesterday, File(video, path.name), None)
