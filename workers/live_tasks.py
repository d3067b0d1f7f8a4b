"""The tasks of live cameras and recorder files."""

from sitemonitor.intake import folders
from sitemonitor.tasks import app


@app.task(name="take_file")
def take_file(found_id: int, attempts: int) -> None:
    folders.take_found(found_id, attempts)
