"""The tasks of live cameras and recorder files."""
