"""Who may reach the routes of alerts and the state of the installation."""

MATRIX = []


def rows(made):
    return {}


def bodies(ids):
    return {}
