"""Who may reach the routes of live cameras and recorder files."""

MATRIX = []


def rows(made):
    return {}


def bodies(ids):
    return {}
