import pytest


def fails(done, file, cause):
    (line,) = done.stderr.splitlines()
    assert done.returncode and not done.stdout and file.name in line and cause in line


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(b"minutes of the site meeting\n" * 99, "not a video", id="text"),
        pytest.param(bytes(range(256)) * 99, "not a video", id="noise"),
        pytest.param(b"\0\0\0\x18ftypisom\0\0\0\0isomavc1\0\0\xff\0mdat" + bytes(999), "interrupted", id="no index"),
        pytest.param(None, "No such file", id="missing"),
    ],
)
def test_a_file_that_is_no_video(sitemonitor, tmp_path, content, cause):
    file = tmp_path / "monday.mp4"
    if content is not None:
        file.write_bytes(content)
    fails(sitemonitor("analyze", file, "--json"), file, cause)


def test_sound_alone(sitemonitor, ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine", "-t", 1, file := tmp_path / "sound.mp4")
    fails(sitemonitor("analyze", file), file, "no video")


def test_a_raw_stream_is_not_given_a_guessed_rate(sitemonitor, ffmpeg, video, tmp_path):
    ffmpeg("-i", video, "-c", "copy", file := tmp_path / "raw.h264")
    fails(sitemonitor("analyze", file), file, "no timestamps")


def test_a_playlist_does_not_open_another_file(sitemonitor, video, tmp_path):
    (tmp_path / "other.mp4").write_bytes(video.read_bytes())
    (file := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    fails(sitemonitor("analyze", file), file, "not a video")


def test_an_index_whose_pictures_are_all_gone(sitemonitor, video, tmp_path):
    data = video.read_bytes()
    (file := tmp_path / "wiped.mp4").write_bytes(data[: data.index(b"mdat") + 4].ljust(len(data), b"\0"))
    fails(sitemonitor("analyze", file), file, "damaged")


def test_a_picture_past_the_limit(sitemonitor, ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=8200x4700", "-frames", 1, "-c:v", "mjpeg", file := tmp_path / "huge.avi")
    fails(sitemonitor("analyze", file), file, "limit")


def test_annotate_never_overwrites_the_original(sitemonitor, video):
    before = video.read_bytes()
    fails(sitemonitor("analyze", video, "--annotate", video), video, "overwrite")
    assert video.read_bytes() == before


def test_a_file_that_is_no_model(sitemonitor, video):
    fails(sitemonitor("analyze", video, "--model", video), video, "not an ONNX model")
