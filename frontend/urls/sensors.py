"""The pages of sensor streams, crews and point clouds."""

from django.urls import URLPattern

on_site: list[URLPattern] = []
urlpatterns: list[URLPattern] = []
