"""An RTSP server with cameras on it, and an S3 server. Both listen on loopback only."""

import json
import os
import select
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import boto3
import botocore.config
import botocore.exceptions

from recognition.io.video import live, trial
from sitemonitor.cameras.addresses import Address
from tests.product.servers import eventually, free_port, listens

USER = "viewer"
PASSWORD = "s3cr@t#word"


@contextmanager
def running(*command, **options):
    command = list(map(str, command))
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Rtsp(ExitStack):
    """Anyone may publish to it, and `USER` may watch."""

    def __init__(self, program, certificate=None):
        """With a certificate's file, which also holds its key, it serves rtsps:// too."""
        super().__init__()
        self.program = program
        self.port = free_port()
        self.certificate = certificate
        self.tls_port = free_port()

    def __enter__(self):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        settings = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "writeQueueSize": 4096,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if self.certificate:
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.tls_port}"}
            settings |= dict.fromkeys(["rtspServerKey", "rtspServerCert"], str(self.certificate))
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.process = self.enter_context(running(self.program, "mediamtx.yml", cwd=folder))
        eventually(lambda: listens(self.port), 60)
        return self

    def url(self, name, password=PASSWORD):
        """As an admin would type it, with nothing escaped."""
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/{name}"

    def tls_url(self, name):
        return f"rtsps://{USER}:{PASSWORD}@127.0.0.1:{self.tls_port}/{name}"

    def publish(self, name, *source):
        """`source` is ffmpeg's input and codec. Kill the result to switch the camera off."""
        target = ["-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{self.port}/{quote(name)}"]
        return self.enter_context(running("ffmpeg", "-v", "error", "-re", *source, *target))


class CountingRelay(socketserver.ThreadingTCPServer):
    """Stands before a port as a camera's SIM card does, and counts what comes from it."""

    daemon_threads = True

    def __init__(self, camera_port):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.camera_port = camera_port
        self.connections = set()
        self.received_bytes = 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, viewer, _):
        self.connections.add(viewer)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.camera_port)) as camera:
            while data := (source := select.select([viewer, camera], [], [])[0][0]).recv(2**16):
                if source is camera:
                    self.pass_on(data, viewer)
                else:
                    camera.sendall(data)
        self.connections.remove(viewer)

    def pass_on(self, data, viewer):
        viewer.sendall(data)
        self.received_bytes += len(data)

    def server_close(self):
        self.shutdown()
        super().server_close()


class LosesItsChannel(CountingRelay):
    """A recorder that, once its channel is `lost`, sends reports on its stream and no video."""

    REPORT = b"$\x01\x00\x1c\x80\xc8\x00\x06" + bytes(24)
    lost = False

    def pass_on(self, data, viewer):
        super().pass_on(self.REPORT if self.lost else data, viewer)


def picture(typed_url, track=None):
    with live.connected(Address.of(typed_url).url, track) as feed:
        return trial.look(feed)[0]


@contextmanager
def s3(program):
    """Gives the variables that put a `Product`'s files in an empty bucket."""
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = ["-ip=127.0.0.1", "-s3", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_DEFAULT_REGION": "us-east-1"}
    url = f"http://127.0.0.1:{ports['s3.port']}"
    client = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=url,
        aws_access_key_id="test",
        aws_secret_access_key="testing",
        config=botocore.config.Config(proxies={}),
    )

    def has_bucket():
        with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return client.create_bucket(Bucket="footage")

    with tempfile.TemporaryDirectory() as folder:
        options += [f"-dir={folder}", *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3"))]
        options += [f"-{name}={port}" for name, port in ports.items()]
        with running(program, "server", *options, cwd=folder, env=keys, stderr=subprocess.DEVNULL):
            eventually(lambda: listens(ports["s3.port"]) and has_bucket(), 120)
            yield {"SITEMONITOR_S3_BUCKET": "footage", "SITEMONITOR_S3_URL": url, **keys}


X264 = ["-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-g", 5]


def pattern(source="testsrc", size="320x180"):
    return ["-f", "lavfi", "-i", f"{source}=size={size}:rate=5"]
