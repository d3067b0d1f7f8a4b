"""The tasks of sensor streams, crews and point clouds."""

from sitemonitor.tasks import app
from workers import logs
from workers.tasks import SLICE_S


@app.task(name="read_log")
def read_log(log_id: int, ticket: int) -> None:
    logs.work_on(log_id, ticket, SLICE_S)
