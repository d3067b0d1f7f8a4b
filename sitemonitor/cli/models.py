"""--model may be given several times, and each file says which job it does."""

from pathlib import Path

from recognition.errors import naming
from recognition.runtime import Model


def by_job(paths: list[Path], job: str) -> tuple[list[Path], Path | None]:
    """The other models, and the last one that does this job."""
    others, found = [], None
    for path in paths:
        with naming(path):
            if Model(path).facts.get("job") == job:
                found = path
            else:
                others.append(path)
    return others, found
