"""The REST calls of sensor streams, crews and point clouds."""

from django.urls import URLPattern
from rest_framework.viewsets import GenericViewSet

from sitemonitor.api import crew_views, stream_views

VIEWS: dict[str, type[GenericViewSet]] = {
    "streams": stream_views.Streams,
    "logs": stream_views.Logs,
    "activities": stream_views.Activities,
    "crews": crew_views.Crews,
    "strains": crew_views.Strains,
    "wearers": crew_views.Wearers,
}
urlpatterns: list[URLPattern] = []
