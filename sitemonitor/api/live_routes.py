"""The REST calls of live cameras and recorder files."""

from django.urls import URLPattern
from rest_framework.viewsets import GenericViewSet

from sitemonitor.api.upload_views import Uploads

VIEWS: dict[str, type[GenericViewSet]] = {"uploads": Uploads}
urlpatterns: list[URLPattern] = []
