"""Queues the tasks of `workers` by name. A job's row is the truth, so a lost message only delays it."""

from celery import Celery
from django.conf import settings
from django.db import transaction

# Teaching has a queue and a worker of its own, so that no recording waits for a training.
COUNTING_QUEUE, TEACHING_QUEUE = "celery", "teaching"

app = Celery("sitemonitor", broker=settings.BROKER_URL, include=["workers.tasks", "workers.heartbeat"])
app.conf.update(task_ignore_result=True, worker_prefetch_multiplier=1, worker_enable_remote_control=False)
# Without this a busy worker reserves the next task, while another stands idle.
app.conf.task_acks_late = True
app.conf.task_routes = {"teach": {"queue": TEACHING_QUEUE}}


def queue(name: str, *args: int, after_s: float = 0) -> None:
    def send() -> None:
        app.send_task(name, args, countdown=after_s or None)

    transaction.on_commit(send, robust=True)
