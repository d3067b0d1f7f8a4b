"""The settings of the servers and workers that the fault tests start."""

from sitemonitor.settings import *  # noqa: F403
from sitemonitor.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.product.faulty.apps.Faulty"]
