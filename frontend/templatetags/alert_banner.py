from typing import Any

from django import template

from sitemonitor.models import Alert, Site

register = template.Library()
SHOWN = 2


@register.inclusion_tag("alerts/banner.html")
def ongoing_alerts(site: Site) -> dict[str, Any]:
    alerts = list(Alert.concerning([site]).filter(ongoing=True))
    return {"site": site, "alerts": alerts[:SHOWN], "more": len(alerts[SHOWN:])}
