"""What a file is, by its first bytes: stored files have no extension."""

import re
from pathlib import Path

GZIP, PARQUET, XLS = b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
UTF_16 = (b"\xff\xfe", b"\xfe\xff")
_PICTURES_AND_PLAYLISTS = (b"GIF8", b"#EXTM3U", b"ffconcat", b"YUV4MPEG")


def is_log(path: Path) -> bool:
    """Whether a file is for the log reader, and not for the video reader."""
    try:
        with open(path, "rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    if head.startswith((GZIP, PARQUET, XLS, *ZIP, *UTF_16)):
        return True
    text = head.rstrip(b"\0").decode(errors="replace")
    binary = len(re.findall("[\0-\x08\x0e-\x1f\ufffd]", text)) > len(text) / 10
    return not binary and not head.startswith(_PICTURES_AND_PLAYLISTS) and bool(re.search(r"[,;\t|]|\d +-?\d", text))
