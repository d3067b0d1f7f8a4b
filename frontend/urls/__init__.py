from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from frontend.forms.accounts import SignInForm
from frontend.urls import live, operations, sensors
from frontend.views import accounts, dashboards, model_sets, recordings, reports, review, setup, teaching

on_site = [
    *sensors.on_site,
    *live.on_site,
    *operations.on_site,
    path("", dashboards.site, name="site"),
    path("machines/<int:pk>/", dashboards.machine, name="machine"),
    path("time/", dashboards.time, name="time"),
    path("compare/", dashboards.compare, name="compare"),
    path("evidence/", review.evidence, name="evidence"),
    path("review/", review.review, name="review"),
    path("review/correct/", review.correct, name="correct"),
    path("review/add/", review.enter, {"kind": "add"}, name="add-cycle"),
    path("review/tally/", review.enter, {"kind": "tally"}, name="tally"),
    path("review/<int:pk>/undo/", review.undo, name="undo"),
    path("tracks/<int:pk>/name/", review.name_track, name="name-track"),
    path("tracks/<int:pk>/still.jpg", recordings.track_still, name="track-still"),
    path("report/", reports.report, name="report"),
    path("report/<slug:name>.csv", reports.as_csv, name="csv"),
    path("report/all.xlsx", reports.as_excel, name="excel"),
    path("sign-offs/", reports.sign_off_list, name="sign-offs"),
    path("sign-offs/close/", reports.close, name="close"),
    path("sign-offs/<int:pk>/reopen/", reports.reopen, name="reopen"),
    path("recordings/", recordings.listing, name="recordings"),
    path("recordings/<int:pk>/", recordings.detail, name="recording"),
    path("recordings/<int:pk>/still.jpg", recordings.still, name="still"),
    path("recordings/<int:pk>/analyze/", recordings.analyze, name="analyze"),
    path("recordings/<int:pk>/cancel/", recordings.cancel, name="cancel"),
    path("recordings/<int:pk>/retime/", recordings.retime, name="retime"),
    path("recordings/<int:pk>/delete/", recordings.delete, name="delete-recording"),
    path("teach/<int:pk>/", teaching.teach, name="teach"),
    path("teach/<int:pk>/labels.zip", teaching.export, name="export-labels"),
    path("teach/jobs/<int:pk>/", teaching.job, name="job"),
    path("teach/frames/<int:pk>/", teaching.label, name="label"),
    path("teach/frames/<int:pk>/picture.jpg", teaching.picture, name="frame"),
    path("teach/models/<int:pk>/", model_sets.detail, name="models"),
    path("teach/models/<int:pk>/delete/", model_sets.remove, name="delete-models"),
    *(
        path(f"teach/models/<int:pk>/{action}/", model_sets.act, {"action": action}, name=f"{action}-models")
        for action in model_sets.ACTIONS
    ),
    path("setup/", setup.overview, name="setup"),
    path("setup/site/", setup.site, name="edit-site"),
    path("setup/delete-demo/", setup.remove_demo, name="remove-demo"),
    path("setup/thresholds/", setup.thresholds, name="thresholds"),
    path("setup/camera/<int:pk>/zones/", setup.zones, name="zones"),
    path("setup/machine/<int:pk>/calibrate/", setup.calibrate, name="calibrate"),
    path("setup/<slug:kind>/new/", setup.edit, name="new"),
    path("setup/<slug:kind>/<int:pk>/", setup.edit, name="edit"),
    path("setup/<slug:kind>/<int:pk>/delete/", setup.remove, name="remove"),
]
urlpatterns = [
    path("", accounts.home, name="home"),
    path("healthz", accounts.health, name="health"),
    path("welcome/<slug:key>/", accounts.welcome, name="welcome"),
    path("sign-in/", LoginView.as_view(template_name="sign_in.html", authentication_form=SignInForm), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", accounts.account, name="account"),
    path("sites/new/", accounts.new_site, name="new-site"),
    path("sites/demo/", accounts.add_demo, name="add-demo"),
    path("sites/<int:site_id>/", include(on_site)),
    *sensors.urlpatterns,
    *live.urlpatterns,
    *operations.urlpatterns,
    path("api/v1/", include("sitemonitor.api.urls")),
    path("admin/", admin.site.urls),
]
handler400, handler403, handler404 = accounts.bad_request, accounts.forbidden, accounts.not_found
