"""The printable report, the exports and sign-off."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from frontend.views.base import Page, site_view
from frontend.views.dashboards import paged, shown, stepped
from sitemonitor import tables
from sitemonitor.actions import sign_offs
from sitemonitor.api import plumbing
from sitemonitor.api import timeline_serializers as shapes
from sitemonitor.errors import Conflict
from sitemonitor.kpis import figures, plan
from sitemonitor.models import Cycle, Role, Site
from sitemonitor.timeline import queries

EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEETS = ("totals", "periods", "cycles", "uncounted", "loads", "stops", "corrections")
US_COLUMNS = {
    "loose_m3": ("loose_yd3", "volume"),
    "truck_m3": ("truck_yd3", "volume"),
    "unplaced_m3": ("unplaced_yd3", "volume"),
    "fuel_l": ("fuel_gal", "fuel"),
    "fuel_l_per_m3": ("fuel_gal_per_yd3", "fuel_use"),
    "bank_m3": ("bank_yd3", "volume"),
    "tonnes": ("short_tons", "weight"),
}
MAX_LISTED_CORRECTIONS = 100


@site_view(Role.VIEWER)
def report(page: Page) -> HttpResponse:
    period, rows = page.window.period, shown(page)
    steps = [figures.combined(step, step[0].period) for step in stepped(page, page.machines, page.window.step) if step]
    corrections = queries.corrections(page.site, period).filter(undone_at=None)
    return page.render(
        "report.html",
        window=page.window,
        total=figures.combined(rows, period),
        plans=plan.plans(page.schedule, rows, period),
        steps=figures.trimmed(steps),
        stops=queries.longest_stops(page.schedule, page.machines, period),
        corrections=corrections[:MAX_LISTED_CORRECTIONS],
        correction_count=corrections.count(),
        sheets=SHEETS,
        is_signed_off=page.schedule.is_signed_off(period),
    )


def _table(page: Page, name: str) -> tables.Table:
    period, machines = page.window.period, page.machines
    rows: Any
    if name == "totals":
        shape, rows = shapes.KpiSerializer, shown(page)
    elif name == "periods":
        shape, rows = shapes.KpiSerializer, [row for step in stepped(page, machines, page.window.step) for row in step]
    else:
        cycles = queries.cycles(machines, period)
        shape, rows = {  # type: ignore[assignment]
            "cycles": (shapes.CycleSerializer, cycles.filter(kind=Cycle.Kind.COUNTED)),
            "uncounted": (shapes.CycleSerializer, cycles.exclude(kind=Cycle.Kind.COUNTED)),
            "loads": (shapes.LoadSerializer, queries.loads(machines, period)),
            "stops": (shapes.StopSerializer, queries.stops(page.schedule, machines, period)),
            "corrections": (shapes.CorrectionSerializer, queries.corrections(page.site, period)),
        }[name]
        tables.check_size(rows.count())
        rows = rows.select_related("machine").iterator()
    serializer = shape(context={"request": page.request})
    columns = plumbing.columns(serializer)
    extra = {c: US_COLUMNS[c] for c in columns if c in US_COLUMNS and page.site.units == Site.Units.US}
    data = (
        row | {column: page.units[unit].shown(row[metric]) for metric, (column, unit) in extra.items()}
        for row in map(serializer.to_representation, rows)
    )
    return [*columns, *(column for column, _ in extra.values())], data


def _sheet(page: Page, name: str) -> tables.Table:
    try:
        return _table(page, name)
    except Conflict as error:
        return ["note"], [{"note": error.messages[0]}]


def _download(page: Page, content: bytes, content_type: str, ending: str) -> HttpResponse:
    name = f"{slugify(page.site.name) or 'site'}-{slugify(page.window.label)}{ending}"
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    return HttpResponse(content, content_type, headers=headers)


@site_view(Role.VIEWER)
def as_csv(page: Page, name: str) -> HttpResponse:
    if name not in SHEETS:
        raise Http404
    try:
        content = tables.as_csv(_table(page, name))
    except Conflict as error:
        raise BadRequest(error.messages[0]) from error
    # Excel reads a file with no byte order mark in the system's old encoding.
    return _download(page, "\ufeff".encode() + content, "text/csv; charset=utf-8", f"-{name}.csv")


@site_view(Role.VIEWER)
def as_excel(page: Page) -> HttpResponse:
    return _download(page, tables.as_excel({name.title(): _sheet(page, name) for name in SHEETS}), EXCEL, ".xlsx")


@site_view(Role.VIEWER)
def sign_off_list(page: Page) -> HttpResponse:
    listed = paged(page, page.site.sign_offs.select_related("closed_by", "reopened_by"), "page")
    differences = sign_offs.differences(page.schedule, list(listed))
    return page.render(
        "sign_offs.html",
        window=page.window,
        total=figures.combined(shown(page), page.window.period),
        listed=listed,
        rows=zip(listed, differences, strict=True),
    )


@require_POST
@site_view(Role.MANAGER)
def close(page: Page) -> HttpResponse:
    window = page.window
    if window.kind not in ("day", "month"):
        raise BadRequest("A day or a month can be signed off.")
    with page.reporting(f"{window.label} is signed off."):
        note = page.request.POST.get("note", "").replace("\0", "")[:200]
        sign_offs.close(page.request.user, page.site, window.first, window.last, note)
    return page.back("sign-offs")


@require_POST
@site_view(Role.MANAGER)
def reopen(page: Page, pk: int) -> HttpResponse:
    sign_off = get_object_or_404(page.site.sign_offs, pk=pk)
    with page.reporting(f"{sign_off} is open again."):
        sign_offs.reopen(page.request.user, sign_off)
    return page.back("sign-offs")
