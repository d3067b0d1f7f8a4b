"""The pages of alerts and the state of the installation."""

from django.urls import URLPattern

on_site: list[URLPattern] = []
urlpatterns: list[URLPattern] = []
