"""The REST calls of sensor streams, crews and point clouds."""

from django.urls import URLPattern
from rest_framework.viewsets import GenericViewSet

VIEWS: dict[str, type[GenericViewSet]] = {}
urlpatterns: list[URLPattern] = []
