"""`sitemonitor serve`: the web server, its periodic chores and its workers."""

import gc
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connections
from django.urls import reverse
from waitress.server import create_server

from sitemonitor.accounts import sign_in
from sitemonitor.cameras import folders
from sitemonitor.cameras.models import Camera
from sitemonitor.core.periods import HOUR
from sitemonitor.core.repeating import every
from sitemonitor.evidence import retention
from sitemonitor.ingest import uploads
from sitemonitor.operations import clients, monitor, receiving, sweeper, thinning

THREADS = 12
CHORES_EVERY_S = 30
MAKE_WAY_EVERY_S = 1
RESTART_AFTER_S = 2
COUNT_CAMERAS_EVERY_S = 2
# With more cameras in one process, its threads spend ever more of their time handing Python's lock to one another.
CAMERAS_PER_WORKER = 16
FORM_OVERHEAD_BYTES = 1024**2
RECEIVE_BYTES = 256 * 1024
MAX_UNSENT_BYTES = 256 * 1024**2
# Python looks for garbage after every 700 new objects, which takes a third of the time of a large export.
COLLECT_EVERY_OBJECTS = 20_000
UNUSED_STATIC = ["datasets", "templates", "widgetbundle.js", "redoc", "*.map"]
logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Migrates, then runs the web server and its workers until stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="read docs/reference/operations.md first")
        parser.add_argument("--processes", type=int, default=1, help="recordings to read at once")
        parser.add_argument("--web-only", action="store_true", help="start no workers: other machines run them")

    def handle(self, *args: Any, host: str, port: int, processes: int, web_only: bool, **options: Any) -> None:
        call_command("migrate", verbosity=0)
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=UNUSED_STATIC)
        sockets: dict[int, Any] = {}
        try:
            server = create_server(get_wsgi_application(), sockets, host=host, port=port, **_server_options())
        except (OSError, OverflowError, ValueError) as error:
            raise CommandError(f"Cannot listen on {host}:{port}: {error}") from error
        # The web server holds an upload in a temporary file, and the system's own folder for those is often small.
        tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)
        every(MAKE_WAY_EVERY_S, partial(clients.close_longest_silent, sockets, server.adj.connection_limit))
        collect_garbage_less_often()
        sweeper.resume()
        monitor.start()
        if not web_only:
            _start_workers(processes)
        _start_chores()
        self._greet(settings.PUBLIC_URL or f"http://127.0.0.1:{port}")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        receiving.refuse_what_has_no_room()
        server.run()

    def _greet(self, url: str) -> None:
        self.stdout.write(f"SiteMonitor is running at {url}/ with its data in {settings.DATA_DIR}")
        if key := sign_in.first_user_key():
            self.stdout.write(f"Create the first user at {url}{reverse('welcome', args=[key])}")
        self.stdout.flush()


def collect_garbage_less_often() -> None:
    """Workers keep Python's default, since their few objects are large pictures."""
    gc.set_threshold(COLLECT_EVERY_OBJECTS)


def _server_options() -> dict[str, Any]:
    options: dict[str, Any] = {
        "threads": THREADS,
        "max_request_body_size": settings.MAX_UPLOAD_BYTES + FORM_OVERHEAD_BYTES,
        # In the default pieces of 8 kB, receiving a large file takes several times as long.
        "recv_bytes": RECEIVE_BYTES,
        "connection_limit": clients.limit(),
        # select(), the default, cannot wait on more than 1,024 files.
        "asyncore_use_poll": True,
        # Only a server that goes on reading notices that a client has left, and can stop its export.
        "channel_request_lookahead": 1,
        # What a slow client has not yet taken waits on disk, and holds neither a thread nor an export's turn.
        "outbuf_high_watermark": MAX_UNSENT_BYTES,
    }
    if settings.PUBLIC_URL:
        options |= {
            "trusted_proxy": settings.TRUSTED_PROXY,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
    return options


def _start_chores() -> None:
    for chore in (sweeper.sweep, folders.scan, thinning.delete_replaced):
        every(CHORES_EVERY_S, chore)
    # Other chores rest in proportion to their work. This one must not, since the disk would go on filling.
    every(CHORES_EVERY_S, retention.make_room, rest_per_work=0)
    for chore in (retention.remove_old, uploads.forget_old):
        every(HOUR, chore)


def _start_workers(processes: int) -> None:
    for option in (f"--processes={processes}", "--teaching"):
        threading.Thread(target=_keep_worker, args=[option], daemon=True).start()
    threading.Thread(target=_start_live_workers, daemon=True).start()


def _start_live_workers() -> None:
    """Starts one when there is a camera to watch, and more as the cameras grow in number, up to one for each core."""
    for started in range(os.cpu_count() or 1):
        while _count_live_cameras() <= started * CAMERAS_PER_WORKER:
            time.sleep(COUNT_CAMERAS_EVERY_S)
        threading.Thread(target=_keep_worker, args=["--live"], daemon=True).start()


def _keep_worker(option: str) -> None:
    """Starts a worker again whenever it stops."""
    command = [sys.executable, "-m", "django", "worker", "--attached", option]
    while True:
        with subprocess.Popen(command, stdin=subprocess.PIPE) as worker:
            logger.warning("The worker stopped with status %s and is started again", worker.wait())
        time.sleep(RESTART_AFTER_S)


def _count_live_cameras() -> int:
    try:
        return Camera.objects.exclude(url="").count()
    except DatabaseError:
        return 0
    finally:
        connections.close_all()
