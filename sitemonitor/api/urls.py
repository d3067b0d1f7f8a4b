from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from sitemonitor.api import alert_views, crew_views, setup_views, stream_views, timeline_views, upload_views

router = SimpleRouter()
for prefix, view in {
    "sites": setup_views.Sites,
    "machines": setup_views.Machines,
    "materials": setup_views.Materials,
    "cameras": setup_views.Cameras,
    "zones": setup_views.Zones,
    "recordings": setup_views.Recordings,
    "tracks": setup_views.Tracks,
    "sign-offs": setup_views.SignOffs,
    "cycles": timeline_views.Cycles,
    "loads": timeline_views.Loads,
    "stops": timeline_views.Stops,
    "states": timeline_views.States,
    "kpis": timeline_views.Kpis,
    "corrections": timeline_views.Corrections,
    "streams": stream_views.Streams,
    "logs": stream_views.Logs,
    "activities": stream_views.Activities,
    "crews": crew_views.Crews,
    "strains": crew_views.Strains,
    "wearers": crew_views.Wearers,
    "uploads": upload_views.Uploads,
    "alerts": alert_views.Alerts,
}.items():
    router.register(prefix, view, basename=prefix)

app_name = "api"
urlpatterns = [
    *router.urls,
    path("clip/", timeline_views.Clip.as_view(), name="clip"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
]
