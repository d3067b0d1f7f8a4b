"""Who may reach the routes of sensor streams, crews and point clouds."""

MATRIX = []


def rows(made):
    return {}


def bodies(ids):
    return {}
