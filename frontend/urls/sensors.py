"""The pages of sensor streams, crews and point clouds."""

from django.urls import URLPattern, path

from frontend.views import clouds, crews, dashboards, streams, traces

on_site: list[URLPattern] = [
    path("news/", dashboards.news, name="news"),
    path("streams/", streams.listing, name="streams"),
    path("streams/new/", streams.edit, name="new-stream"),
    path("streams/<int:pk>/", streams.detail, name="stream"),
    path("streams/<int:pk>/edit/", streams.edit, name="edit-stream"),
    path("streams/<int:pk>/delete/", streams.remove, name="delete-stream"),
    path("streams/<int:pk>/trace/", traces.trace, name="trace"),
    path("streams/<int:pk>/teach/", traces.teach, name="teach-stream"),
    path("logs/<int:pk>/", streams.log, name="log"),
    path("logs/<int:pk>/columns/", streams.columns, name="columns"),
    path("logs/<int:pk>/clock/", streams.clock, name="log-clock"),
    path("logs/<int:pk>/delete/", streams.delete_log, name="delete-log"),
    path("logs/<int:pk>/cloud.jpg", clouds.cloud, name="cloud"),
    path("logs/<int:pk>/frame.jpg", clouds.frame, name="cloud-frame"),
    path("crews/", crews.overview, name="crews"),
    path("crews/new/", crews.edit, name="new-crew"),
    path("crews/strains/", crews.strains, name="strains"),
    path("crews/teach/", traces.teach, name="teach-wearers"),
    path("crews/<int:pk>/", crews.edit, name="edit-crew"),
    path("crews/<int:pk>/wearers/", crews.add_wearer, name="add-wearer"),
    path("wearers/<int:pk>/", crews.wearer, name="wearer"),
    path("wearers/<int:pk>/export.zip", crews.export, name="export-wearer"),
    path("wearers/<int:pk>/erase/", crews.erase, name="erase-wearer"),
]
urlpatterns: list[URLPattern] = []
