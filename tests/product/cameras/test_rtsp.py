"""Real cameras on a real RTSP server, and the real processes that watch them."""

import base64
import io
import json
import os
import shutil
import socket
import socketserver
import threading
import time
from contextlib import contextmanager
from http.client import parse_headers

import psutil
import pytest
from playwright.sync_api import expect

from recognition.io.video import live, reader
from sitemonitor.cameras.addresses import Address
from sitemonitor.core.periods import HOUR, moment
from sitemonitor.management.commands import serve
from sitemonitor.models import Framing, Lease
from tests.product import rtsp_cameras as cameras
from tests.product.browser import click, expect_playing, fill, set_up, shown
from tests.product.helpers import T0, at
from tests.product.rtsp_cameras import PASSWORD, X264, pattern
from tests.product.servers import MANAGE, Product, eventually, free_port
from workers.live import leases, watching
from workers.live.following import Setup

SECRET = PASSWORD[:4]


@pytest.fixture
def rtsp(installed):
    installed(shutil.which("ffmpeg"), "ffmpeg")
    with cameras.Rtsp(installed(shutil.which("mediamtx"), "mediamtx")) as server:
        yield server


def test_the_test_shows_a_picture_or_says_what_is_wrong(api, camera, rtsp):
    def trial(url):
        api.change("cameras", camera, url=url)
        reply = api.post(f"/api/v1/cameras/{camera.pk}/test/")
        assert SECRET not in json.dumps({**reply.json(), "jpeg": ""})  # Base64 can spell anything.
        return reply.json()

    rtsp.publish("good", *pattern(), *X264, "-metadata", os.fsdecode(b"title=S\xfcd"))  # a name that is no UTF-8
    rtsp.publish("old", *pattern(), "-c:v", "mpeg4")
    rtsp.publish("sound", "-f", "lavfi", "-i", "sine", "-c:a", "pcm_mulaw", "-ar", 8000)
    assert base64.b64decode(eventually(lambda: trial(rtsp.url("good"))["jpeg"], 60)).startswith(b"\xff\xd8")
    stream = trial(rtsp.url("good"))["stream"]
    assert stream.pop("kilobits_per_s") > 0
    assert stream == {"codec": "h264", "width": 320, "height": 180, "fps": 5, "key_frame_s": 1}
    assert trial(rtsp.url("good", "wrong"))["problem"] == live.WRONG_PASSWORD
    assert trial(rtsp.url("other"))["problem"] == live.NO_STREAM
    eventually(lambda: "MPEG4. Set the camera to H.264" in trial(rtsp.url("old"))["problem"], 60)
    assert "no video" in trial(rtsp.url("sound"))["problem"]
    assert trial(f"rtsp://a:{PASSWORD}@127.0.0.1:{free_port()}/")["problem"] == live.NO_ANSWER


def test_a_camera_on_4g_sends_only_its_sub_stream_in_its_hours_and_each_byte_is_counted(api, camera, rtsp, monkeypatch):
    def step():
        holder.step()
        return Lease.objects.get()

    def used_bytes():
        return api.rows("cameras")[0]["data_use"]["received_bytes"]

    monkeypatch.setattr(watching.Outbox, "add", lambda *_: None)
    monkeypatch.setattr(watching.Framer, "look", lambda *_: Framing(width=320, height=180))
    monkeypatch.setattr(watching.Watch, "_new_follower", lambda _: follower)
    follower = watching.Follower(Setup.of(camera), watching.loading.vision_models(None), watching.timezone.now())
    sound = ["-f", "lavfi", "-i", "sine", "-c:a", "pcm_mulaw", "-ar", 8000]
    rtsp.publish("sub", *pattern(), *sound, *X264, "-vf", "noise=alls=20:allf=t", "-b:v", "512k")
    sim_card = rtsp.enter_context(cameras.CountingRelay(rtsp.port))
    url = rtsp.url("main").replace(f":{rtsp.port}/", f":{sim_card.port}/")
    api.change("cameras", camera, url=url, use_sub_stream=True)
    holder = leases.Holder()
    try:
        eventually(lambda: step().is_online and used_bytes() > 300_000, 60)
        later = {"watch_from": moment(time.time() + HOUR).time(), "watch_until": moment(time.time() + 2 * HOUR).time()}
        api.change("cameras", camera, watch="hours", **{name: f"{at:%H:%M}" for name, at in later.items()})
        eventually(lambda: step().rested_at and not holder._watches and not sim_card.connections, 60)
        assert used_bytes() == pytest.approx(sim_card.received_bytes, rel=0.15)
        api.change("cameras", camera, watch="always")
        eventually(lambda: step() and sim_card.connections, 60)
    finally:
        holder._give_back()


def test_a_host_that_accepts_and_says_nothing_times_out(monkeypatch):
    monkeypatch.setattr(live, "CONNECT_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(live.Trouble) as raised:
        cameras.picture(f"rtsp://a:{PASSWORD}@127.0.0.1:{mute.getsockname()[1]}/")
    assert (str(raised.value), raised.value.__context__) == (live.NO_ANSWER, None)


def test_a_recorder_that_sends_only_reports_has_stopped(api, camera, rtsp, monkeypatch):
    monkeypatch.setattr(live, "SILENCE_S", 1)
    rtsp.publish("cam", *pattern(), *X264)
    api.change("cameras", camera, url=rtsp.url("cam"))
    eventually(lambda: api.post(f"/api/v1/cameras/{camera.pk}/test/").json()["jpeg"], 60)
    with cameras.LosesItsChannel(rtsp.port) as recorder:
        url = Address.of(rtsp.url("cam").replace(str(rtsp.port), str(recorder.port))).url
        with live.connected(url) as feed:
            groups = feed.groups()
            next(groups)
            recorder.lost = True
            assert [*groups][-1].last
    assert feed.trouble == live.STOPPED


def test_a_camera_that_freezes_stalls_or_comes_back_otherwise_is_connected_anew(camera, rtsp, monkeypatch):
    takes = []
    monkeypatch.setattr(watching, "FROZEN_S", 2)
    monkeypatch.setattr(live, "SILENCE_S", 3)
    monkeypatch.setattr(watching.Outbox, "add", lambda _, take: takes.append(take))
    monkeypatch.setattr(watching.Watch, "_new_follower", lambda _: follower)
    monkeypatch.setattr(watching.Framer, "look", lambda *_: Framing(width=320, height=180))
    camera.url = rtsp.url("cam")
    follower = watching.Follower(
        setup := Setup.of(camera), watching.loading.vision_models(None), watching.timezone.now()
    )
    watch = watching.Watch(setup, lambda: None)
    frozen = rtsp.publish("cam", *pattern("smptebars"), *X264, "-qp", 20)
    watch.start()
    try:
        eventually(lambda: watch.problem == watching.FROZEN, 60)
        frozen.kill()
        moving = rtsp.publish("cam", *pattern(size="640x360"), "-c:v", "libx265", "-preset", "ultrafast", "-g", 5)
        eventually(lambda: not watch.problem, 60)
        psutil.Process(moving.pid).suspend()
        eventually(lambda: watch.problem == live.STOPPED, 60)
        psutil.Process(moving.pid).kill()
        rtsp.publish("cam", *pattern(), *X264)
        eventually(lambda: not watch.problem, 60)
    finally:
        watch.stop()
        watch.join()
    assert not watch.problem, "being stopped, as after a change of settings, is no fault of the camera"
    assert {reader.still(io.BytesIO(take.video), 0.5).shape[1] for take in takes} == {320, 640}
    assert len({take.reel for take in takes}) == 3
    assert all(one.period.end_s <= other.period.start_s for one, other in zip(takes, takes[1:], strict=False))


def test_a_cycle_comes_to_the_open_dashboard_with_its_clip(product, tab, rtsp, video):
    set_up(tab, product)
    click(tab, "North", "link")
    fill(tab, "Test the camera", url=rtsp.url("pit"))
    expect(tab.locator("#trial")).to_contain_text(live.NO_STREAM, timeout=60_000)
    rtsp.publish("pit", "-i", video[0], "-c", "copy")
    click(tab, "Save")
    click(tab, "North", "link")
    expect(tab.locator("[data-live]")).to_have_text("Live", timeout=60_000)
    expect(tab.locator("#data-days")).to_contain_text("MB")
    click(tab, "Test the camera")
    expect(tab.locator("#trial img")).to_be_visible(timeout=60_000)
    expect(tab.locator("#stream")).to_contain_text("960 × 540")
    assert f"viewer:{SECRET}" not in tab.content()
    click(tab, "Overview", "link")
    eventually(lambda: tab.locator("[data-figure=cycles]").count() and shown(tab, "cycles"), 120)
    click(tab, "Review", "link")
    tab.locator("#cycles > summary").click()
    tab.locator("#cycles a.watch").first.click()
    expect_playing(tab)
    for process in psutil.Process(product.process.pid).children(recursive=True):
        assert SECRET not in str(process.cmdline())
    assert SECRET not in product.log.read_text()


def test_on_s3_an_upload_counts_and_a_camera_moves_on_when_its_worker_is_killed(
    installed, shared, rtsp, video, tmp_path
):
    def worker(name, *options):
        env = {**product.env, "SITEMONITOR_DATA": str(tmp_path / name)}
        return rtsp.enter_context(cameras.running(*MANAGE, "worker", *options, env=env))

    def recordings():
        return product.call("GET", "recordings/?live=true")["results"]

    def picture_after(epoch_s):
        last = product.call("GET", f"cameras/{camera['id']}/")["live"]["last_frame_at"]
        return last and at(last) > epoch_s

    bucket = rtsp.enter_context(cameras.s3(installed(shutil.which("weed"), "SeaweedFS")))
    key = {"SITEMONITOR_SECRET_KEY": "one key for all machines, " * 2}  # it opens the camera's address
    with Product(tmp_path / "web", "--web-only", **shared, **bucket, **key) as product:
        product.sign_in_by_token()
        machine, camera = product.add_site()
        product.call("PATCH", f"cameras/{camera['id']}/", json={"url": rtsp.url("pit")})
        first, counting = worker("first", "--live"), worker("counting")
        rtsp.publish("pit", "-ss", 6, "-i", video[0], "-c", "copy")
        assert product.finished(product.upload(camera, video[0].read_bytes()))["status"] == "done"
        counting.terminate()
        counting.wait()
        [before] = eventually(lambda: [row for row in recordings() if row["end"] != row["start"]])
        first.kill()
        killed_s, second = time.time(), worker("second", "--live")
        cycles = product.call("GET", "cycles/?to=2025-03-04")["results"]
        assert [at(cycle["dump_at"]) - T0 for cycle in cycles] == pytest.approx(video[1]["dumps_s"], abs=2)
        assert product.session.get(cycles[0]["clip"]).headers["Content-Type"] == "video/mp4"
        span = {"camera": camera["id"], "from": before["start"], "to": before["end"]}
        assert product.session.get(f"{product.url}/api/v1/clip/", params=span).headers["Content-Type"] == "video/mp4"
        eventually(lambda: picture_after(killed_s + 8))
        second.terminate()
        assert second.wait(60) == 0
        assert len(recordings()) == 2 and at(recordings()[0]["start"]) > killed_s
        assert {track["machine"] for track in product.call("GET", "tracks/")["results"]} == {machine["id"]}
    assert not [path for name in ("recordings", "live") for path in tmp_path.glob(f"*/{name}")]


@pytest.mark.skipif(os.cpu_count() < 2, reason="One core gets one live worker.")
def test_a_second_live_worker_starts_only_when_there_are_many_cameras(product):
    def live_workers():
        return sum("--live" in child.cmdline() for child in psutil.Process(product.process.pid).children())

    def add_camera(number):
        product.call(
            "POST", "cameras/", json={"site": site, "name": f"Pole {number}", "url": f"{switched_off}/{number}"}
        )

    product.sign_in_by_token()
    site = product.add_site()[0]["site"]
    switched_off = f"rtsp://127.0.0.1:{free_port()}"
    for number in range(serve.CAMERAS_PER_WORKER):
        add_camera(number)
    assert eventually(live_workers) == 1
    add_camera(serve.CAMERAS_PER_WORKER)
    assert eventually(lambda: live_workers() == 2)


@contextmanager
def refusing_camera(*offers):
    """Answers every request with a 401 that makes these offers. Gives its port, and the requests that it got."""
    requests = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline():
                headers = parse_headers(self.rfile)
                requests.append(headers)
                challenges = "".join(f"WWW-Authenticate: {offer}\r\n" for offer in offers)
                self.wfile.write(f"RTSP/1.0 401 Unauthorized\r\nCSeq: {headers['CSeq']}\r\n{challenges}\r\n".encode())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_address[1], requests
        finally:
            server.shutdown()


MD5, SHA_256 = 'Digest realm="cam", nonce="1"', 'Digest realm="cam", nonce="1", algorithm="SHA-256"'


@pytest.mark.parametrize(
    ("offers", "problem"),
    [
        ([SHA_256], live.NOT_MD5),
        ([MD5, SHA_256], live.NOT_MD5),
        ([SHA_256, MD5], live.WRONG_PASSWORD),
        (['Basic realm="cam"'], live.WRONG_PASSWORD),
    ],
    ids=["SHA-256", "SHA-256 last", "MD5 last", "basic"],
)
def test_the_password_is_blamed_only_if_it_was_tried_even_an_empty_one(offers, problem):
    with refusing_camera(*offers) as (port, requests), pytest.raises(live.Trouble) as raised:
        cameras.picture(f"rtsp://admin:@127.0.0.1:{port}/")
    assert str(raised.value) == problem
    assert any("Authorization" in headers for headers in requests) == (problem == live.WRONG_PASSWORD)
