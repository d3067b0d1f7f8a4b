"""The REST calls of alerts and the state of the installation."""

from django.urls import URLPattern
from rest_framework.viewsets import GenericViewSet

VIEWS: dict[str, type[GenericViewSet]] = {}
urlpatterns: list[URLPattern] = []
