from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error

from sitemonitor.operations import backup


class Command(BaseCommand):
    help = "Copies the database and all stored files to a folder while the server runs, or updates such a copy."
    action, done = staticmethod(backup.make), "Backed up to"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        try:
            lost = self.action(folder.resolve())
        except (backup.Refused, OSError, Error, ValueError, BotoCoreError, ClientError) as error:
            raise CommandError(f"{folder}: {' '.join(str(error).split())}") from error
        self.stdout.write(f"{self.done} {folder}")
        if lost:
            raise CommandError(f"All else is copied, but {len(lost):,} of the files are missing, such as {min(lost)}")
