"""The real processes: web server, Celery worker, and PostgreSQL and Redis where they are set."""

import json
import subprocess

import pytest

from tests.product.helpers import T0, at
from tests.product.servers import Product, eventually


def set_up(product):
    product.sign_in_by_token()
    site = product.call("POST", "sites/", json={"name": "Pit", "time_zone": "Europe/Oslo"})
    machine = product.call("POST", "machines/", json={"site": site["id"], "name": "CAT", "bucket_m3": 1.5})
    return machine, product.call(
        "POST", "cameras/", json={"site": site["id"], "name": "North", "machines": [machine["id"]]}
    )


def upload(product, camera, content):
    data = {"camera": camera["id"], "started_at": "2025-03-03T08:00:00Z"}
    return product.call("POST", "recordings/", data=data, files={"file": ("north.mp4", content)})


def assert_counted(product, machine, path):
    """The worker finds what `sitemonitor analyze` finds in one pass."""
    [found] = json.loads(product.run("analyze", str(path), "--json"))["machines"]
    asked = {"machine": machine["id"], "from": "2025-03-03T08:00:00Z", "to": "2025-03-03T08:30:00Z"}
    [row] = product.call("GET", "kpis/", params={**asked, "by": "total"})["results"]
    cycles = product.call("GET", "cycles/", params=asked)["results"]
    assert row["cycles"] == len(cycles) > 0
    assert [at(c["dump_at"]) - T0 for c in cycles] == pytest.approx([c["dump_s"] for c in found["cycles"]], abs=0.1)
    assert row["loose_m3"] == 1.5 * len(cycles)
    assert product.session.get(cycles[0]["clip"]).headers["Content-Type"] == "video/mp4"


def test_the_contract_on_postgresql_and_redis(shared, tmp_path, video):
    with Product(tmp_path / "data", **shared) as product:
        machine, camera = set_up(product)
        bad, good = upload(product, camera, b"not a video"), upload(product, camera, video[0].read_bytes())
        assert [product.finished(one)["status"] for one in (bad, good)] == ["failed", "done"]
        assert_counted(product, machine, video[0])
        assert not list((tmp_path / "data").glob("*.sqlite3"))


def test_behind_a_proxy_links_and_cookies_are_https(tmp_path):
    product = Product(tmp_path / "data", SITEMONITOR_URL="https://sites.example.org")
    product.sign_in_by_token()
    with product:
        for name in "AB":
            product.call("POST", "sites/", json={"name": name, "time_zone": "UTC"})
        proxied = {"Host": "sites.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}
        assert product.call("GET", "sites/?page_size=1", headers=proxied)["next"].startswith(
            "https://sites.example.org/"
        )
        assert "Secure" in product.session.get(f"{product.url}/sign-in/", headers=proxied).headers["Set-Cookie"]
        assert product.session.get(f"{product.url}/sign-in/", headers={"Host": "other.example.org"}).status_code == 400


def test_a_server_that_is_killed_and_loses_its_queue_finishes_the_job_when_started_again(tmp_path, video):
    folder = tmp_path / "site #1 100%?"
    with Product(folder) as product:
        machine, camera = set_up(product)
        recording = upload(product, camera, video[0].read_bytes())
        eventually(lambda: product.call("GET", f"recordings/{recording['id']}/")["status"] != "queued")
        product.process.kill()
    (folder / "queue.sqlite3").unlink()
    with product:
        assert product.finished(recording)["status"] == "done"
        assert_counted(product, machine, video[0])
        with pytest.raises(subprocess.CalledProcessError) as failure:
            product.run("serve", "--port", str(product.port))
        assert "Cannot listen" in failure.value.stderr
