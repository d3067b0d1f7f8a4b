"""The pages of live cameras and recorder files."""

from django.urls import URLPattern, path

from frontend.views import cameras, recordings

on_site: list[URLPattern] = [
    path("setup/camera/new/test/", cameras.trial, name="test-camera"),
    path("setup/camera/<int:pk>/test/", cameras.trial, name="test-camera"),
    path("recordings/start/", recordings.start, name="start-of-file"),
]
urlpatterns: list[URLPattern] = []
