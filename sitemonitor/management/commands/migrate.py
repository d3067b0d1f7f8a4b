from typing import Any

from django.core.management.commands import migrate

from sitemonitor.operations.locks import alone


class Command(migrate.Command):
    """Servers that start together would otherwise apply the same migration at once."""

    def handle(self, *args: Any, **options: Any) -> None:
        with alone("migrate"):
            super().handle(*args, **options)
