"""A backup is laid out like a data folder: one SQLite file, the stored files that it names, and the secret key."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS
from django.utils._os import safe_join

from sitemonitor.models import Site
from sitemonitor.operations import copying

DATABASE, KEY, FILE_LIST = "sitemonitor.sqlite3", "secret-key", "backup-files.txt"
SNAPSHOTS = 3


class Refused(Exception):
    pass


def make(folder: Path) -> set[str]:
    """Brings a backup up to date, and gives the files that rows name but the storage has lost."""
    _claim(folder)
    draft, listed = folder / f"{DATABASE}.draft", folder / FILE_LIST
    # Files come first, so that few are left to fetch after the snapshot. Retention may remove one in between.
    lost = _fetch(folder, copying.file_names(DEFAULT_DB_ALIAS))
    for _ in range(SNAPSHOTS):
        copying.snapshot(DEFAULT_DB_ALIAS, draft)
        with copying.opened(draft) as alias:
            names = copying.file_names(alias)
        lost, lost_before = _fetch(folder, names), lost
        if lost <= lost_before:
            break
    _finish(draft, folder / DATABASE)
    for name in set(listed.read_text().splitlines()) - names:
        _drop(Path(safe_join(folder, name)))
    listed.write_text("".join(f"{name}\n" for name in sorted(names)))
    return lost


def _drop(path: Path) -> None:
    """With its folder, if that is then empty: each hour of each live camera has one."""
    path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        path.parent.rmdir()


def _claim(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)
        (folder / KEY).write_text(f"{settings.SECRET_KEY}\n")
        (folder / FILE_LIST).touch()
    if not (folder / FILE_LIST).exists() or (folder / "incoming").exists():
        raise Refused("it holds something other than a backup; name a new folder")
    if (folder / KEY).read_text().strip() != settings.SECRET_KEY or (_is_empty() and (folder / DATABASE).exists()):
        raise Refused("it holds the backup of another installation; name a new folder")


def _is_empty() -> bool:
    return not User.objects.exists() and not Site.objects.exists()


def _fetch(folder: Path, names: set[str]) -> set[str]:
    """Gives those that are gone. A stored file never changes, so one that is there already is left."""
    gone, draft = set(), folder / "file.draft"
    with (folder / FILE_LIST).open("a") as listed:
        for name in sorted(names):
            if (path := Path(safe_join(folder, name))).exists():
                continue
            try:
                with default_storage.open(name) as source, draft.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            except FileNotFoundError:
                gone.add(name)
                continue
            print(name, file=listed, flush=True)
            _finish(draft, path)
    return gone


def _finish(draft: Path, path: Path) -> None:
    """After a power cut, a file that has its name is whole."""
    with draft.open("rb") as file:
        os.fsync(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)


def restore(folder: Path) -> set[str]:
    """Fills an empty installation from a backup or a data folder, and gives the files that neither of them has."""
    if not (folder / DATABASE).is_file():
        raise Refused(f"it has no {DATABASE}, so it is neither a finished backup nor a data folder")
    copying.migrate(DEFAULT_DB_ALIAS)
    if not _is_empty():
        raise Refused("this installation already has users or sites; restore into an empty one")
    key = (folder / KEY).read_text().strip() if (folder / KEY).exists() else settings.SECRET_KEY
    if key != settings.SECRET_KEY and os.environ.get("SITEMONITOR_SECRET_KEY"):
        raise Refused(f"SITEMONITOR_SECRET_KEY differs from its key; set it to the text in its file {KEY}")
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        # An older version's backup is migrated, which is done to a copy.
        with copying.opened(folder / DATABASE) as original:
            copying.snapshot(original, Path(scratch, DATABASE))
        with copying.opened(Path(scratch, DATABASE)) as source:
            copying.migrate(source)
            lost = {name for name in sorted(copying.file_names(source)) if not _put(folder, name)}
            if key != settings.SECRET_KEY:
                (settings.DATA_DIR / KEY).write_text(f"{key}\n")
            copying.replace_rows(source, DEFAULT_DB_ALIAS)
    return lost


def _put(folder: Path, name: str) -> bool:
    """Whether the storage has the file now."""
    path, stored = Path(safe_join(folder, name)), default_storage.exists(name)
    if not path.exists() or (stored and default_storage.size(name) == path.stat().st_size):
        return stored
    default_storage.delete(name)  # A restore that was cut off may have left a part of it.
    with path.open("rb") as file:
        default_storage.save(name, File(file))
    return True
