"""Each task works for a short slice and queues the next, so that a long file holds nothing else up."""

from sitemonitor.actions import demo
from sitemonitor.models import Site
from sitemonitor.tasks import app, queue
from sitemonitor.timeline.recount import Backlog
from workers import analysis

SLICE_S = 20.0


@app.task(name="analyze")
def analyze(recording_id: int, ticket: int) -> None:
    analysis.work_on(recording_id, ticket, SLICE_S)


@app.task(name="recount")
def recount(site_id: int) -> None:
    site = Site.objects.filter(pk=site_id).first()
    if site and not Backlog(site).work(SLICE_S):
        queue("recount", site_id)


@app.task(name="film_demo")
def film_demo(site_id: int) -> None:
    if site := Site.objects.filter(pk=site_id).first():
        demo.film(site)
