"""The installation itself: its processes, disks and backups."""
