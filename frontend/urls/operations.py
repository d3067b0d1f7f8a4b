"""The pages of alerts and the state of the installation."""

from django.urls import path

from frontend.views import alerts, status

on_site = [
    path("alerts/", alerts.listing, name="alerts"),
    path("alerts/ongoing/", alerts.banner, name="alert-banner"),
    path("alerts/<int:pk>/", alerts.follow, name="alert"),
    path("alerts/rules/", alerts.rules, name="alert-rules"),
    path("alerts/rules/secret/", alerts.replace_secret, name="webhook-secret"),
]
urlpatterns = [
    path("status/", status.page, name="status"),
    path("metrics", status.prometheus, name="metrics"),
]
