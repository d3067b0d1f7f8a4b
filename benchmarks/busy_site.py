"""A simulated site that uses every feature in June 2025, for the benchmarks of pages and exports."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import cycle
from typing import Any

import django

from benchmarks import kpis, telematics
from recognition.simulation.wearers import BOUT_S, MOTIONS

DAYS = kpis.STAGES["month"]
HOUR_S = 3600
WEARERS = 10
TRUCKS = 20
DRIVE = timedelta(minutes=3)
LEFT_HALF = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


@contextmanager
def visited(machines: int) -> Iterator[tuple[Any, dict[str, int]]]:
    """Makes the site in a data folder of its own. Yields an admin's test client, and ids for the paths to ask for."""
    with tempfile.TemporaryDirectory() as data:
        for service in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(service, None)
        os.environ.update(SITEMONITOR_DATA=data, DJANGO_SETTINGS_MODULE="sitemonitor.settings")
        django.setup()
        from sitemonitor.management.commands.serve import collect_garbage_less_often

        collect_garbage_less_often()
        yield make(machines)


def make(machines: int) -> tuple[Any, dict[str, int]]:
    from django.test import Client

    from sitemonitor.audits import auditing
    from sitemonitor.models import Recording, StaleDay, Track
    from sitemonitor.sites.schedule import Schedule

    site, user = kpis.derive_one_day(machines)
    kpis.fill(site, DAYS)
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    machine = site.machines.first()
    Recording.objects.update(needs_binding=False, file="simulated.mp4")
    Track.objects.update(box=[0.1, 0.3, 0.4, 0.8])
    add_work_items(site)
    add_dockets(site, client)
    telematics.store_a_year(site.machines.all())
    site.hourly_rates.create(plant=90, operator=40, truck=60)
    crew = add_crew(site)
    add_activities(site, [site.streams.create(name="Cab", machine=machine)])
    # The made-up hours could not be counted again.
    StaleDay.objects.all().delete()
    audit = auditing.draw(user, site, machine, Schedule(site).month(date(2025, 6, 1)), 100)
    rows = {"site": site, "machine": machine, "crew": crew, "wearer": crew.wearers.first(), "audit": audit}
    rows |= {"item": site.work_items.first(), "haulier": site.hauliers.first()}
    return client, {name: row.pk for name, row in rows.items()}


def add_work_areas(site: Any) -> list[Any]:
    from sitemonitor.models import Zone

    # Made in bulk, they set off no recount of the made-up footage.
    return Zone.objects.bulk_create(Zone(camera=one, name="Cut", polygon=LEFT_HALF) for one in site.cameras.all())


def add_work_items(site: Any) -> None:
    """Each camera has a work area with an item, which is the slowest way to assign work."""
    for area in add_work_areas(site):
        item = site.work_items.create(code=f"E{area.pk:02}", planned_m3=5e5, rate=4, due_on=date(2026, 6, 30))
        item.assignments.create(area=area)


def add_dockets(site: Any, client: Any) -> None:
    """The first two machines' loads each get a docket."""
    from sitemonitor.models import Load
    from tests.product.dockets.support import as_file

    site.hauliers.create(name="Hill Haulage").rates.create(price=100)
    loads = Load.objects.filter(machine__in=site.machines.all()[:2]).order_by("last_dump_at")
    rows = [
        f"{number},T{number % TRUCKS},{at + DRIVE:%Y-%m-%d,%H:%M},Hill Haulage,{17 + number % 20 / 10}"
        for number, at in enumerate(loads.values_list("last_dump_at", flat=True), 1000)
    ]
    reply = client.post("/api/v1/dockets/import/", {"site": site.pk, "file": as_file(rows)})
    assert reply.status_code == 201, reply.content


def add_crew(site: Any) -> Any:
    from sitemonitor.crews import wearers

    crew = site.crews.create(name="Pipe layers")
    site.strains.create(activity=next(iter(MOTIONS)), minutes=BOUT_S / 60)
    add_activities(site, [wearers.add(crew) for _ in range(WEARERS)])
    return crew


def add_activities(site: Any, streams: list[Any]) -> None:
    """For eight hours of each day, each stream has another activity in each bout."""
    from sitemonitor.core.periods import moment
    from sitemonitor.models import DecodedHour
    from sitemonitor.sites.schedule import Schedule

    first_s = int(Schedule(site).day(kpis.FIRST).start_s)
    starts_s = [first_s + (24 * day + hour) * HOUR_S for day in DAYS for hour in range(8, 16)]
    DecodedHour.objects.bulk_create(
        DecodedHour(stream=stream, start=moment(at), end=moment(at + HOUR_S), stale=False, details=_bouts(at))
        for stream in streams
        for at in starts_s
    )


def _bouts(start_s: int) -> dict[str, Any]:
    names = cycle(MOTIONS)
    return {"activities": [(at, at + BOUT_S, next(names)) for at in range(start_s, start_s + HOUR_S, BOUT_S)]}


def fetched(client: Any, path: str) -> tuple[float, bytes]:
    """Returns the CPU seconds of a request, and its reply."""
    began_s = time.process_time()
    reply = client.get(path)
    content = reply.getvalue()
    assert reply.status_code == 200, f"{path}: {reply.status_code} {content[:200]}"
    return time.process_time() - began_s, content
