import logging
import threading
import time
from collections.abc import Callable

from django.db import connections

logger = logging.getLogger(__name__)


def safely(step: Callable[[], object]) -> None:
    """For what runs again soon: a failure is logged, and the next run gets a new connection."""
    try:
        step()
    except Exception:
        logger.exception("%s failed, and is tried again", getattr(step, "func", step).__name__)
    finally:
        connections.close_all()


def every(seconds: float, step: Callable[[], object], first_after_s: float = 0) -> None:
    def repeat() -> None:
        time.sleep(first_after_s)
        while True:
            safely(step)
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()
