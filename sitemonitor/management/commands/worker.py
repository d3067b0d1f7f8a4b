"""`sitemonitor worker`: a worker of any kind."""

import math
import os
import signal
import tempfile
import threading
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connections
from django.utils.module_loading import import_string

from sitemonitor.core.tasks import COUNTING_QUEUE, FINETUNING_QUEUE, PUSHES_QUEUE, app

FINETUNING_NICENESS = 19


class Command(BaseCommand):
    help = "Runs a worker. `serve` starts one for counting, one for fine-tuning and some for live cameras."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--processes", type=int, default=1, help="recordings to read at once")
        role = parser.add_mutually_exclusive_group()
        role.add_argument("--teaching", action="store_true", help="pick frames and train, at low priority")
        role.add_argument("--live", action="store_true", help="watch live cameras")
        role.add_argument("--pushes", action="store_true", help="count pushed samples, as each counting worker does")
        parser.add_argument("--cameras", type=int, default=math.inf, help="with --live: the most to watch")
        parser.add_argument("--attached", action="store_true", help="stop when standard input closes")

    def handle(self, *args: Any, processes: int, teaching: bool, live: bool, attached: bool, **options: Any) -> None:
        # A worker that is killed leaves its temporary files behind, and this folder is cleared of those.
        tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)
        if live:
            return _watch_cameras(options["cameras"], attached)
        if attached:
            os.setpgid(0, 0)
            threading.Thread(target=_stop_with_parent, daemon=True).start()
        connections.close_all()
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
        role = [f"--queues={PUSHES_QUEUE if options['pushes'] else COUNTING_QUEUE}"]
        if teaching:
            os.nice(FINETUNING_NICENESS)
            # A new process for each job gives torch's memory back.
            role = [f"--queues={FINETUNING_QUEUE}", "--max-tasks-per-child=1"]
        app.worker_main(["--quiet", "worker", f"--concurrency={processes}", *role, *quiet])


def _watch_cameras(most: float, attached: bool) -> None:
    """When stopped it first stores what it has seen, and hands its cameras on."""
    stopping = threading.Event()

    def stop_with_parent() -> None:
        os.read(0, 1)
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    if attached:
        threading.Thread(target=stop_with_parent, daemon=True).start()
    import_string("workers.live.leases.hold")(most, stopping)


def _stop_with_parent() -> None:
    """The pipe closes even when the server is killed outright. A half-read piece is simply read again."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)
