"""Plotly figures as plain dicts. Users' names go through `text`, because Plotly reads labels as HTML."""

import html
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from frontend.formats import duration, evidence, evidence_url, percent
from sitemonitor.kpis import technique
from sitemonitor.kpis.figures import Figures
from sitemonitor.models import Cycle, Machine, Reason, Site, State
from sitemonitor.periods import HOUR, Period
from sitemonitor.timeline.queries import Span
from sitemonitor.units import Unit

Figure = dict[str, Any]
INK, TEAL, AMBER, SLATE, PALE, RED = "#1c2530", "#14665c", "#f0a81c", "#66727f", "#e9e7e1", "#b3372b"
# Each has its own pattern too, so that none is told by colour alone.
FILLS = {
    "working": (TEAL, ""),
    "idle": (AMBER, "/"),
    "off": (SLATE, "x"),
    "unseen": (PALE, "."),
    "truck": (AMBER, "/"),
    "break": ("#9dbfdd", "|"),
    "other": ("#e58f84", "\\"),
}
STEP_FORMATS = {"hour": "%H:%M", "day": "%d %b", "month": "%b %Y"}
TICK_STEPS_S = [60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR]
MAX_TICKS = 6


def text(name: object) -> str:
    return html.escape(str(name), quote=False)


def _fill(name: str) -> Figure:
    colour, shape = FILLS[name]
    pattern = {"shape": shape, "size": 6, "solidity": 0.1 if name == "unseen" else 0.18, "bgcolor": colour}
    # Plotly widens an opaque bar to whole pixels, which on a phone would paint short stops over the work between.
    return {"color": f"{colour}fe", "pattern": {**pattern, "fgcolor": SLATE if name == "unseen" else INK}}


def _figure(
    data: list[Figure], height: int = 240, x: Figure | None = None, y: Figure | None = None, **layout: Any
) -> Figure:
    axis = {"automargin": True, "gridcolor": PALE, "zeroline": False, "fixedrange": True}
    return {
        "data": data,
        "layout": {
            "height": height,
            "margin": {"l": 18, "r": 18, "t": 8, "b": 8},
            "font": {"family": "system-ui, sans-serif", "color": INK, "size": 12},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
            "hovermode": "closest",
            "xaxis": {**axis, "showgrid": False, **(x or {})},
            "yaxis": {**axis, "rangemode": "tozero", **(y or {})},
            **layout,
        },
    }


def _title(label: str) -> Figure:
    return {"title": {"text": label, "standoff": 8}}


def _rows(names: Sequence[object]) -> Figure:
    """An axis with a row for each name, from the top down."""
    labels = [text(name if len(str(name)) <= 18 else f"{str(name)[:17]}…") + " " for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": labels,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
    }


def _clock(site: Site, epoch_s: float, pattern: str = "%H:%M") -> str:
    return datetime.fromtimestamp(epoch_s, site.zone).strftime(pattern)


def _time_axis(site: Site, view: Period) -> Figure:
    """Epoch seconds with local labels: on a date axis, the hour that the clocks repeat would be drawn on itself."""
    step = next((step for step in TICK_STEPS_S if view.seconds <= MAX_TICKS * step), TICK_STEPS_S[-1])
    offset = view.start.astimezone(site.zone).utcoffset()
    first = view.start_s + -(view.start_s + (offset.total_seconds() if offset else 0)) % step
    ticks = [at for at in (first + n * step for n in range(MAX_TICKS + 1)) if at <= view.end_s]
    labels = [_clock(site, at) for at in ticks]
    return {
        "range": [view.start_s, view.end_s],
        "tickvals": ticks,
        "ticktext": labels,
        "tickangle": 0,
        "ticks": "outside",
    }


def timeline(site: Site, states: dict[Machine, list[Span]], view: Period) -> Figure:
    traces = []
    for state in State.Name:
        bars = [
            (row, m, span[0]) for row, (m, spans) in enumerate(states.items()) for span in spans if span[1] == state
        ]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": state.label,
                "marker": _fill(state),
                "width": 0.5,
                "y": [row for row, _, _ in bars],
                "base": [period.start_s for *_, period in bars],
                "x": [period.seconds for *_, period in bars],
                "customdata": [[m.pk, period.start_s, period.end_s] for _, m, period in bars],
                "hovertext": [f"{_clock(site, period.start_s)} for {duration(period.seconds)}" for *_, period in bars],
                "hoverinfo": "name+text",
            }
        )
    # Names stand above their bars, which leaves a phone's whole width to the time.
    label = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0}
    names = [{**label, "text": text(m), "y": row - 0.27} for row, m in enumerate(states) if len(states) > 1]
    rows = {"visible": False, "range": [len(states) - 0.65, -0.75 if names else -0.35]}
    height = 76 + (54 if len(states) < 8 else 40) * len(states)
    figure = _figure(
        traces, height, _time_axis(site, view), rows, barmode="overlay", showlegend=True, annotations=names
    )
    return {**figure, "spanUrl": evidence_url(site)}


def utilization_map(site: Site, periods: list[list[Figures]], step: str) -> Figure:
    by_machine = list(zip(*periods, strict=True))
    labels = [_clock(site, rows[0].period.start_s, STEP_FORMATS[step]) for rows in periods]
    trace = {
        "type": "heatmap",
        "z": [[row.utilization for row in rows] for rows in by_machine],
        "text": [[f"{percent(r.utilization)} of {percent(r.coverage)} seen" for r in rows] for rows in by_machine],
        "x": labels,
        "hoverinfo": "x+text",
        "hoverongaps": False,
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "colorscale": [[0, "#fbe9c2"], [1, TEAL]],
        "colorbar": {"tickformat": ".0%", "thickness": 10, "outlinewidth": 0},
    }
    names = _rows([rows[0].machine for rows in by_machine])
    return _figure(
        [trace], max(140, 60 + 24 * len(by_machine)), {"type": "category", "nticks": 4, "tickangle": 0}, names
    )


def _by_step(site: Site, rows: Sequence[Figures], step: str) -> tuple[Figure, Figure]:
    """The x values of a trace, and its axis."""
    labels = [_clock(site, row.period.start_s, STEP_FORMATS[step]) for row in rows]
    every = len(rows) // MAX_TICKS + 1
    places = list(range(len(rows)))
    axis = {"tickvals": places[::every], "ticktext": labels[::every], "tickangle": 0, "range": [-0.6, len(rows) - 0.4]}
    return {"x": places, "hovertext": labels, "hoverinfo": "text+y+name"}, axis


def production(site: Site, rows: Sequence[Figures], step: str, volume: Unit) -> Figure:
    x, axis = _by_step(site, rows, step)
    parts = [("Into trucks", "truck_m3", "working"), ("Onto the ground", "ground_m3", "off")]
    traces = [
        {
            "type": "bar",
            "name": name,
            **x,
            "y": [volume.shown(getattr(r, field)) if r.totals else None for r in rows],
            "marker": _fill(fill),
        }
        for name, field, fill in parts
    ]
    return _figure(traces, x=axis, y={**_title(f"Loose {volume}"), "hoverformat": ".1f"}, barmode="stack")


def pace(site: Site, rows: Sequence[Figures], step: str) -> Figure:
    x, axis = _by_step(site, rows, step)
    trace = {"type": "bar", "name": "", **x, "y": [row.cycles_per_hour for row in rows], "marker": _fill("working")}
    return _figure([trace], x=axis, y={**_title("Cycles per hour"), "hoverformat": ".0f"})


def cycle_dots(site: Site, cycles: Sequence[Cycle], view: Period) -> Figure:
    """Every cycle at its time. One with no cycle time lies on the axis, so that it can still be opened."""
    traces = []
    for kind, symbol, colour in (
        ("counted", "circle", TEAL),
        ("abnormal", "x", RED),
        ("rejected", "circle-open", SLATE),
    ):
        own = [cycle for cycle in cycles if cycle.kind == kind and cycle.camera_id]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": kind.title(),
                "cliponaxis": False,
                "marker": {"symbol": symbol, "color": colour, "size": 9},
                "x": [cycle.dump_at.timestamp() for cycle in own],
                "y": [cycle.cycle_time_s or 0 for cycle in own],
                "customdata": [evidence(cycle, site) for cycle in own],
                "hovertext": [_clock(site, cycle.dump_at.timestamp(), "%H:%M:%S") for cycle in own],
                "hoverinfo": "text+y+name",
            }
        )
    return _figure(traces, x=_time_axis(site, view), y=_title("Seconds"), showlegend=True)


def cycle_trend(site: Site, rows: Sequence[Figures], step: str) -> Figure:
    x, axis = _by_step(site, rows, step)
    lines = [
        ("Median", "cycle_time_s", "solid"),
        ("Lower quartile", "cycle_time_q1_s", "dot"),
        ("Upper quartile", "cycle_time_q3_s", "dash"),
    ]
    traces = [
        {
            "type": "scatter",
            "name": name,
            **x,
            "y": [getattr(r, field) for r in rows],
            "line": {"dash": dash, "color": TEAL if dash == "solid" else SLATE},
        }
        for name, field, dash in lines
    ]
    return _figure(traces, x=axis, y=_title("Seconds"))


def spread(counts: dict[Any, int], label: str, width: float) -> Figure:
    trace = {
        "type": "bar",
        "x": list(counts),
        "y": list(counts.values()),
        "width": 0.9 * width,
        "marker": _fill("working"),
    }
    return _figure([trace], x={**_title(label), "rangemode": "tozero"}, y=_title("Cycles"))


def bars(values: Sequence[tuple[object, float | None]], label: str) -> Figure:
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(values))),
        "x": [value for _, value in values],
        "texttemplate": "%{x:,.1f}",
        "textangle": 0,
        "hoverinfo": "skip",
        "marker": _fill("working"),
    }
    return _figure([trace], 70 + 34 * len(values), _title(label), _rows([name for name, _ in values]))


def phases(means: dict[str, float | None]) -> Figure:
    return bars([(label, means[name]) for name, label in technique.PHASES.items()], "Mean seconds")


def time_shares(rows: Sequence[Figures]) -> Figure:
    parts = [
        ("Working", "working_s", "working"),
        (Reason.TRUCK.label, "idle_truck_s", "truck"),
        ("Breaks", "idle_break_s", "break"),
        ("Other idle", "idle_other_s", "other"),
        ("Off", "off_s", "off"),
    ]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "marker": _fill(fill),
            "y": list(range(len(rows))),
            "x": [getattr(row, field) for row in rows],
            "hovertext": [duration(getattr(row, field)) for row in rows],
            "hoverinfo": "name+text",
        }
        for name, field, fill in parts
        if any(getattr(row, field) for row in rows)
    ]
    x = {**_title("Share of the time seen"), "ticksuffix": "%", "range": [0, 100]}
    names = _rows([row.machine for row in rows])
    return _figure(traces, 120 + 40 * len(rows), x, names, barmode="stack", barnorm="percent", showlegend=True)
