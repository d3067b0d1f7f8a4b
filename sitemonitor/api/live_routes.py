"""The REST calls of live cameras and recorder files."""

from django.urls import URLPattern
from rest_framework.viewsets import GenericViewSet

VIEWS: dict[str, type[GenericViewSet]] = {}
urlpatterns: list[URLPattern] = []
