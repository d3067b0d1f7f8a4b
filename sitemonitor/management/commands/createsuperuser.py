from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.core.management import call_command


class Command(createsuperuser.Command):
    """Django's own, also before the first `serve` has made the tables."""

    def execute(self, *args: Any, **options: Any) -> Any:
        call_command("migrate", verbosity=0)
        return super().execute(*args, **options)
