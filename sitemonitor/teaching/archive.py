"""A camera's labels as a zip in YOLO's format. Nothing in an uploaded zip is unpacked under its own name."""

import hashlib
import re
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError

from recognition.errors import BadInput, naming
from recognition.labels import CLASSES, IMAGE_SUFFIXES, from_yolo, kind_of, to_yolo
from recognition.video.pictures import read_picture
from sitemonitor.models import Camera, Frame
from sitemonitor.models.teaching import MAX_LABELS, SOURCE_DIGITS
from sitemonitor.teaching import frames

MIB = 1024**2
MAX_BYTES = 1024 * MIB  # of the zip, and of all that it unpacks to
MAX_IMAGE_BYTES, MAX_TEXT_BYTES = 32 * MIB, MIB
# An exported frame's name says where it is from, so that it is the same frame when it comes back.
OWN_NAME = re.compile(rf"([0-9a-f]{{{SOURCE_DIGITS}}})_(\d{{10}})")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def write(camera: Camera, out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("classes.txt", "".join(f"{name}\n" for name in CLASSES))
        for frame in camera.frames.filter(checked=True):
            stem = f"{frame.source}_{round(frame.at_s * 1000):010}"
            archive.writestr(f"images/{stem}.jpg", frames.jpeg(frames.masked(frame)))
            archive.writestr(f"labels/{stem}.txt", to_yolo(frames.labels(frame)))


def read(file: Any) -> list[frames.NewFrame]:
    """All of an uploaded zip, or an error that names the entry and the cause."""
    try:
        if file.size > MAX_BYTES:
            raise BadInput(f"the zip is larger than the limit of {MAX_BYTES // MIB:,} MiB")
        with zipfile.ZipFile(file) as archive:
            return Reader(archive).all()
    except BadInput as error:
        raise ValidationError(f"{file.name}: {error}") from None
    except DAMAGE:
        raise ValidationError(f"{file.name}: not a zip, or a damaged or encrypted one") from None


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise BadInput(f"it unpacks to more than the limit of {MAX_BYTES // MIB:,} MiB")
        named = ((PurePosixPath(entry.filename.replace("\\", "/").lower()), entry) for entry in archive.infolist())
        self._entries = {path: entry for path, entry in named if not path.name.startswith(".")}

    def all(self) -> list[frames.NewFrame]:
        images = [path for path in self._entries if path.suffix in IMAGE_SUFFIXES]
        if not 0 < len(images) <= frames.MAX_FRAMES:
            raise BadInput(f"it holds {len(images)} images; from 1 to {frames.MAX_FRAMES} are needed")
        # Frame 10 follows frame 9, since the last ones by name stand for the last stretch of time.
        images.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
        contents = repr([self._entries[path].CRC for path in images]).encode()
        source, classes = hashlib.sha256(contents).hexdigest()[:SOURCE_DIGITS], self._classes()
        return [self._frame(path, source, number, classes) for number, path in enumerate(images)]

    def _classes(self) -> list[str]:
        path = next((path for path in self._entries if path.name in ("classes.txt", "obj.names")), None)
        if not path:
            raise BadInput("it needs a classes.txt, with the name of each class on a line")
        with naming(Path(path)):
            classes = [line.strip() for line in self._text(path).splitlines() if line.strip()]
            if not {"excavator", "truck"} & set(map(kind_of, classes)):
                raise BadInput("no class is named excavator or truck; put one name on a line, saved as UTF-8")
        return classes

    def _frame(self, path: PurePosixPath, source: str, number: int, classes: list[str]) -> frames.NewFrame:
        own = OWN_NAME.fullmatch(path.stem)
        row = Frame(source=own[1], at_s=int(own[2]) / 1000) if own else Frame(source=source, at_s=number)
        row.name = path.name[:255]
        apart = PurePosixPath(*("labels" if part == "images" else part for part in path.parts))
        texts = (place.with_suffix(".txt") for place in (apart, path))
        if text := next((place for place in texts if place in self._entries), None):
            with naming(Path(text)):
                row.labels, row.checked = frames.stored(from_yolo(self._text(text), classes)), True
                if len(row.labels) > MAX_LABELS:
                    raise BadInput(f"more than the limit of {MAX_LABELS} labels")
        with naming(Path(path)), tempfile.NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR, buffering=0) as image:
            image.write(self._bytes(path, MAX_IMAGE_BYTES))
            return frames.NewFrame(row, frames.jpeg(read_picture(Path(image.name))))

    def _text(self, path: PurePosixPath) -> str:
        return self._bytes(path, MAX_TEXT_BYTES).decode("utf-8-sig", "replace")

    def _bytes(self, path: PurePosixPath, limit: int) -> bytes:
        entry = self._entries[path]
        if entry.file_size > limit:
            raise BadInput(f"larger than the limit of {limit // MIB} MiB")
        # Other methods are unpacked whole before the stated size is looked at.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput("packed by an unusual method; zip it again with Deflate")
        with self._archive.open(entry) as packed:
            return packed.read(limit)
