from sitemonitor.management.commands import backup as backup_command
from sitemonitor.operations import backup


class Command(backup_command.Command):
    help = "Fills an empty installation, on either database, from a backup or from an SQLite data folder."
    action, done = staticmethod(backup.restore), "Restored from"
