"""The pages of live cameras and recorder files."""

from django.urls import URLPattern

on_site: list[URLPattern] = []
urlpatterns: list[URLPattern] = []
