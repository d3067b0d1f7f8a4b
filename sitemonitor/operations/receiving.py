"""The web server writes a large request to disk before the product sees it. Left alone, it would fill the disk with
it and then hang up without a word."""

import contextlib
from collections.abc import Callable
from typing import Any

from django.conf import settings
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from sitemonitor.actions.recordings import NoRoom, check_room, needing_room


class InsufficientStorage(Error):
    code, reason = 507, "Insufficient Storage"


class Parser(HTTPRequestParser):
    """Reads a body that has no room to its end and keeps none of it: a client that is still sending hears no answer."""

    refusal: InsufficientStorage | None = None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is None:
            return
        buffer: Any = self.body_rcv.getbuf()
        append = buffer.append
        buffer.append = lambda data: self._with_room(append, data)
        if self.adj.inbuf_overflow < self.content_length <= settings.MAX_UPLOAD_BYTES:
            self._with_room(check_room, self.content_length)

    def _with_room(self, step: Callable[[Any], None], argument: Any) -> None:
        if self.refusal:
            return
        try:
            with needing_room():
                step(argument)
        except NoRoom as error:
            self.refusal = InsufficientStorage(error.messages[0])

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.completed and self.refusal:
            self.error = self.refusal
            with contextlib.suppress(OSError):  # Closing writes out what is left.
                self.close()
        return consumed


def refuse_what_has_no_room() -> None:
    HTTPChannel.parser_class = Parser
