"""Who may reach the routes of alerts and the state of the installation."""

from tests.product.matrix.levels import ADMIN, API, SECRET, SITE, SUPERUSER, USER, VIEWER

MATRIX = [
    *((VIEWER, "get", SITE + "alerts/" + page) for page in ("", "ongoing/", "{alert}/")),
    (ADMIN, "get post", SITE + "alerts/rules/"),
    (ADMIN, "post", SITE + "alerts/rules/secret/"),
    (USER, "get", API + "alerts/"),
    (SUPERUSER, "get", "/status/"),
    (SUPERUSER, "get", "/metrics"),
]


def rows(made):
    span = {"start": made["recording"].start, "end": made["recording"].end}
    return {"alert": made["site"].alerts.create(kind="idle", machine=made["machine"], text=SECRET, **span)}


def bodies(ids):
    return {}
