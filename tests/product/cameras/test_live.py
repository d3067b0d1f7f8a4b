"""The way from a camera's packets to its figures, with a file played as fast as it is read in the camera's place."""

import errno
import threading
import time
from types import SimpleNamespace
from unittest import mock

import av
import pytest
from django.core.files.storage import FileSystemStorage
from django.db import OperationalError

from recognition.io.video import live
from sitemonitor.cameras import disk
from sitemonitor.cameras import live as storing
from sitemonitor.core.periods import DAY, HOUR, Period, moment
from sitemonitor.evidence import latest_still
from sitemonitor.models import Cycle, Lease, Recording, Segment, Track, Zone
from sitemonitor.timeline import corrections
from tests.product.helpers import T0, at, film, iso, make_camera, make_machine, placed, scene, settle
from tests.product.replays import Replay, new_follower, play, store, takes
from tests.product.videos import pictures, upload, work
from workers.live import leases, outbox, watching


def dumps(api, machine, zero_s):
    return [round(at(row["dump_at"]) - zero_s, 1) for row in api.rows("cycles", machine=machine.pk)]


@pytest.mark.postgresql
def test_live_and_uploaded_video_give_the_same_figures_and_each_cycle_has_its_clip_at_once(
    api, site, machine, camera, video
):
    zero_s, other = T0 - 50, make_machine(site, "Other")
    upload(api, make_camera(site, other, name="Files"), video[0].read_bytes(), iso(zero_s))
    work()
    box, shown = outbox.Outbox(lambda: settle(site)), []
    for take in takes(new_follower(camera, zero_s), video[0], zero_s):
        box.add(take)
        box.send()
        for row in api.rows("cycles", machine=machine.pk)[len(shown) :]:
            shown.append(take.period.end_s - at(row["dump_at"]))
            assert len(shown) > 1 or len(pictures(api.get(row["clip"]))) > 5 * (at(row["dump_at"]) - at(row["start"]))
    assert dumps(api, machine, zero_s) == dumps(api, other, zero_s) == pytest.approx(video[1]["dumps_s"], abs=2)
    assert len(shown) == len(video[1]["dumps_s"]) and max(shown) < 9
    nameless = {"machine": None, "machine_name": None, "key": None}
    assert api.kpis(machine) | nameless == api.kpis(other) | nameless
    first, second = camera.recordings.order_by("start")
    assert first.end == second.start and len(shown) < Segment.objects.count() < 12

    before = dumps(api, machine, zero_s)
    assert api.post(f"/api/v1/recordings/{second.pk}/analyze/").status_code == 200
    work()
    assert api.rows("recordings", status="done", live=True)[0]["id"] == second.pk
    assert dumps(api, machine, zero_s) == pytest.approx(before, abs=0.5)


def test_a_gap_is_unseen_and_a_named_machine_stays_named_after_it_and_after_a_restart(
    api, admin_user, site, machine, video
):
    camera = make_camera(site)
    follower = new_follower(camera, T0)
    play(follower, video[0], T0, 0, 26)
    assert Cycle.objects.get().machine is None
    corrections.name_track(admin_user, Track.objects.get(), machine)
    play(follower, video[0], T0 + 20, 26, 44)
    play(new_follower(camera, T0 + 600), video[0], T0 + 600, 44, 66)
    assert dumps(api, machine, T0) == pytest.approx([18.6, 55.8, 658.5], abs=2)
    assert api.kpis(machine, **{"from": iso(T0 + 26), "to": iso(T0 + 46)})["unseen_s"] == 20
    clip = api.get("/api/v1/clip/", {"camera": camera.pk, "from": iso(T0 + 23), "to": iso(T0 + 49)})
    assert len(pictures(clip)) == 5 * 6

    play(new_follower(camera, T0 + DAY), video[0], T0 + DAY, 0, 10)
    assert Track.objects.latest("start").binding == Track.Binding.NONE


def test_the_excavator_that_is_seen_first_is_not_taken_for_the_only_machine(camera):
    left, right = (placed(scene()[0], x) for x in (0.1, 0.6))
    reel = store(camera, T0, T0 + 10, {1: left})
    assert Track.objects.get().binding == Track.Binding.ONLY
    store(camera, T0 + 10, T0 + 60, {1: left, 2: right}, reel)
    assert [track.binding for track in Track.objects.all()] == [Track.Binding.NONE] * 2
    assert Cycle.objects.filter(machine=None).count() == Cycle.objects.count() > 0


def test_naming_a_live_track_names_it_in_the_recordings_after(admin_user, site, machine):
    camera = make_camera(site)
    for start_s in (0, 200, 400):
        store(camera, T0 + start_s, T0 + start_s + 60, {7: placed(scene()[0], start_s / 600)})
    corrections.name_track(admin_user, Track.objects.first(), machine)
    assert [track.machine for track in Track.objects.all()] == [machine] * 3


@pytest.mark.parametrize("late_s", [-0.9, 0.9])
def test_two_workers_and_an_upload_that_overlap_count_each_cycle_once(api, machine, camera, late_s):
    signals, truth = scene()
    handed_over_s = T0 + truth["dumps_s"][2]
    store(camera, T0, handed_over_s + 2, {1: signals})
    store(camera, handed_over_s - 2, T0 + 200, {1: signals.shifted(late_s)})
    assert dumps(api, machine, T0) == pytest.approx([at_s for at_s in truth["dumps_s"] if at_s < 200], abs=2)
    film(camera, T0 - late_s, signals)
    assert dumps(api, machine, T0) == pytest.approx(truth["dumps_s"], abs=2)


def test_a_work_area_that_is_drawn_during_the_hour_names_the_next_machine_at_once(site, machine):
    make_camera(site)
    camera = site.cameras.prefetch_related("zones").get()
    reel = store(camera, T0, T0 + 10, {1: placed(scene()[0], 0.1)})
    Zone.objects.create(
        camera_id=camera.pk, name="Right", machine=machine, polygon=[[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
    )
    store(camera, T0 + 10, T0 + 20, {2: placed(scene()[0], 0.6)}, reel)
    assert [track.machine for track in Track.objects.all()] == [None, machine]


def test_counting_goes_on_after_the_clock_is_set_back(camera, video):
    follower = new_follower(camera, T0 + DAY)
    play(follower, video[0], T0 + DAY, 0, 4)
    assert follower.is_ahead_of(moment(T0)) and not follower.is_ahead_of(moment(T0 + DAY))
    play(new_follower(camera, T0), video[0], T0, 0, 4)
    assert [recording.period.start_s for recording in camera.recordings.all()] == [T0 + DAY, T0]


def test_a_storage_that_is_slow_to_fail_is_left_alone_while_signals_go_on(camera, monkeypatch):
    def hang(_):
        clock.append(clock[-1] + 60)
        raise TimeoutError

    clock, box, reel = [0], outbox.Outbox(lambda: None), storing.Reel(camera, T0, moment(T0), "", "")
    monkeypatch.setattr(outbox, "time", SimpleNamespace(monotonic=lambda: clock[-1]))
    monkeypatch.setattr(storing, "store_video", hang)
    for start_s in range(0, 120, 30):
        box.add(storing.Take(reel, Period(T0 + start_s, T0 + start_s + 30), b"x", {}, "", []))
        box.send()
        clock.append(clock[-1] + 30)
    assert (clock[-1], Recording.objects.get().period.seconds, box.problem) == (180, 120, outbox.UNSAVED_VIDEO)


@pytest.mark.parametrize("broken", ["storage", "reserve", "database"])
def test_what_cannot_be_stored_waits_and_then_counts_once(api, machine, camera, monkeypatch, broken):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "full") if broken == "storage" else OperationalError

    box, reel = outbox.Outbox(lambda: settle(camera.site)), storing.Reel(camera, T0, moment(T0), "", "")
    faults = {
        "storage": (FileSystemStorage, "_save", fail),
        "reserve": (disk, "RESERVED_BYTES", 10**18),
        "database": (storing.Reel, "recording", fail),
    }
    monkeypatch.setattr(outbox, "MAX_VIDEO_BYTES", 3)
    with monkeypatch.context() as patch:
        patch.setattr(*faults[broken])
        for start_s in range(0, 120, 30):
            span = Period(T0 + start_s, T0 + start_s + 30)
            box.add(
                storing.Take(reel, span, b"x", {1: scene()[0].shifted(T0).between(span.start_s, span.end_s)}, "", [])
            )
            assert not box.send(at_once=True) and box.problem
        assert bool(api.rows("cycles")) == (broken != "database")
    assert box.send(at_once=True) and not box.problem
    assert dumps(api, machine, T0) == pytest.approx([d for d in scene()[1]["dumps_s"] if d < 120], abs=1)
    assert Segment.objects.count() == 3 and Recording.objects.get().footage_removed_at


def test_the_rest_of_an_hour_is_shown_and_audited_after_a_piece_of_its_video_was_lost(api, machine, camera):
    box, reel = outbox.Outbox(lambda: settle(camera.site)), storing.Reel(camera, T0, moment(T0), "", "")
    for start_s, video in ((0, b""), (120, b"x")):
        span = Period(T0 + start_s, T0 + start_s + 120)
        box.add(storing.Take(reel, span, video, {1: scene()[0].shifted(T0).between(span.start_s, span.end_s)}, "", []))
    assert box.send()

    asked = {"machine": machine.pk, "from": iso(T0), "to": iso(T0 + 240), "windows": 2}
    windows = api.post("/api/v1/audits/", asked, format="json").json()["windows"]
    assert windows and all(at(window["start"]) >= T0 + 120 and window["clip"] for window in windows)
    assert latest_still.of_camera(camera).at_s == pytest.approx(T0 + 120, abs=5)
    assert api.post(f"/api/v1/recordings/{Recording.objects.get().pk}/analyze/").status_code == 409


def test_workers_share_cameras_and_take_over_only_a_lease_that_has_run_out(site):
    for name in "ABC":
        site.cameras.create(name=name, url="rtsp://127.0.0.1/none")
    site.cameras.create(name="Files")
    one, other = leases.Holder(most=2), leases.Holder()
    assert [one.take(), one.take(), one.take(), other.take(), other.take()] == [True, True, False, True, False]
    Lease.objects.filter(holder=one.name).update(expires_at=moment(time.time() - 1))
    assert [other.take() for _ in range(3)] == [True, True, False]
    assert {lease.holder for lease in Lease.objects.all()} == {other.name}


def test_a_new_worker_takes_its_share_and_a_lease_from_a_wrong_clock_is_free(site):
    for name in "ABCDE":
        site.cameras.create(name=name, url="rtsp://127.0.0.1/none")
    Lease.objects.update(holder="gone", expires_at=moment(time.time() + HOUR))
    workers = [leases.Holder() for _ in range(3)]
    assert [sum(worker.take() for _ in range(6)) for worker in workers * 2] == [5, 2, 1, 0, 0, 0]
    assert [Lease.objects.filter(holder=worker.name).count() for worker in workers] == [2, 2, 1]


def test_a_worker_that_is_far_behind_keeps_the_footage_that_it_has_no_time_to_look_at(
    api, machine, camera, video, monkeypatch
):
    follower = new_follower(camera, T0)
    watch = watching.Watch(follower.setup, lambda: settle(camera.site))

    def lag_s(_):
        """Too long once 24 s have been seen, and short enough again after 44 s."""
        if threading.current_thread() is not threading.main_thread():
            return 0
        seen_s = follower.picture_s - T0
        return 0 if seen_s < 24 or seen_s >= 44 else 121 if seen_s < 28 else 100

    monkeypatch.setattr(watching.Watch, "lag_s", property(lag_s))
    with av.open(video[0]) as container:
        assert watch._follow(follower, Replay(container, T0, Period(0, 50))) == live.STOPPED
    assert dumps(api, machine, T0) == pytest.approx([18.6], abs=2)
    assert api.kpis(machine, **{"from": iso(T0), "to": iso(T0 + 50)})["unseen_s"] == pytest.approx(20, abs=3)
    assert sum(segment.period.seconds for segment in Segment.objects.all()) == pytest.approx(50, abs=1)


def test_each_camera_is_watched_with_its_own_latest_models(admin_user, site):
    cameras = [make_camera(site, name=name) for name in "ABC"]
    for camera, name, undone_at in [(0, "Old", None), (0, "New", None), (0, "Undone", moment(T0)), (2, "Own", None)]:
        model_set = cameras[camera].model_sets.create(name=name)
        cameras[camera].activations.create(model_set=model_set, made_by=admin_user, undone_at=undone_at)
    setups = watching.Setup.by_camera_id(cameras)
    assert [setups[camera.pk].models.name for camera in cameras] == ["New", "Shipped models", "Own"]


def test_a_busy_worker_takes_further_cameras_more_slowly(site, monkeypatch):
    for name in "ABC":
        site.cameras.create(name=name, url="rtsp://127.0.0.1/none")
    holder, waits_s = leases.Holder(), []
    holder._recounter = mock.Mock()
    watches = [mock.Mock(lag_s=lag_s, picture_s=0, problem="") for lag_s in (0.2, 5, 0.2)]
    monkeypatch.setattr(leases, "Watch", mock.Mock(side_effect=watches))
    monkeypatch.setattr(holder, "_store_data_use", lambda: None)
    holder.run(SimpleNamespace(wait=lambda seconds: waits_s.append(seconds) or len(waits_s) == 3))
    assert waits_s == [0, leases.TAKE_EVERY_S, leases.RENEW_S]


def test_a_worker_that_stops_first_counts_what_it_has_stored(transactional_db, site, monkeypatch):
    counted = []
    monkeypatch.setattr("workers.live.recounter.Backlog.work", lambda *_: counted.append(time.sleep(0.2)))
    worker, stopping = leases.Holder(), threading.Event()
    worker._recounter.ask(site.pk)
    stopping.set()
    worker.run(stopping)
    assert len(counted) == 1
    assert not worker._recounter.is_alive()
