import os
import signal
import threading
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import connections

from sitemonitor.tasks import COUNTING_QUEUE, TEACHING_QUEUE, app

TEACHING_NICENESS = 10


class Command(BaseCommand):
    help = "Runs a Celery worker. `serve` starts one for counting and one for teaching."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--processes", type=int, default=1, help="recordings to read at once")
        parser.add_argument("--teaching", action="store_true", help="pick frames and train, at low priority")
        parser.add_argument("--attached", action="store_true", help="stop when standard input closes")

    def handle(self, *args: Any, processes: int, teaching: bool, attached: bool, **options: Any) -> None:
        if attached:
            os.setpgid(0, 0)
            threading.Thread(target=_stop_with_parent, daemon=True).start()
        connections.close_all()
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
        role = [f"--queues={TEACHING_QUEUE if teaching else COUNTING_QUEUE}"]
        if teaching:
            os.nice(TEACHING_NICENESS)
            role.append("--max-tasks-per-child=1")  # gives torch's memory back after each job
        app.worker_main(["--quiet", "worker", f"--concurrency={processes}", *role, *quiet])


def _stop_with_parent() -> None:
    """The pipe closes even when the server is killed outright. A half-read piece is simply read again."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)
