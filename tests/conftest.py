import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def installed():
    """Skips a test whose service is not installed, except in CI, which installs them all."""

    def check(path, name):
        if not path:
            (pytest.fail if os.environ.get("SITEMONITOR_NO_SKIPS") else pytest.skip)(f"{name} is not installed")
        return str(path)

    return check
