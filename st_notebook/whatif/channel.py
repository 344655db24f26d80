"""Messages between two of our processes, each a line of JSON."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

Message = dict[str, Any]
_LONGEST = 2**29  # bytes


class Channel:
    """Over pipes or, where there is `fork`, a socket, which can also carry a descriptor."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], link: socket.socket | None = None):
        self._reader, self._writer, self.link = reader, writer, link

    @classmethod
    def over(cls, link: socket.socket) -> "Channel":
        return cls(link.makefile("rb"), link.makefile("wb"), link)

    @classmethod
    def to_the_parent(cls, is_a_socket: bool = False) -> "Channel":
        """Takes over standard input and output, so that no `print` can get into a message."""
        reader, writer = os.dup(0), os.dup(1)
        with open(os.devnull, "r+b") as nothing:
            for descriptor in (0, 1):
                os.dup2(nothing.fileno(), descriptor)
        if is_a_socket:
            os.close(writer)
            return cls.over(socket.socket(fileno=reader))
        return cls(os.fdopen(reader, "rb"), os.fdopen(writer, "wb"))

    def send(self, descriptor: int | None = None, /, **message: Any) -> None:
        """If that fails, the channel ends, so that nobody waits for a message which is lost."""
        line = json.dumps(message).encode() + b"\n"
        try:
            if self.link and descriptor is not None:
                line = line[socket.send_fds(self.link, [line], [descriptor]) :]
            self._writer.write(line)
            self._writer.flush()
        except (OSError, ValueError):
            with suppress(OSError):
                if self.link:
                    self.link.shutdown(socket.SHUT_RDWR)

    def __iter__(self) -> Iterator[Message]:
        with suppress(OSError, ValueError):  # it ended in the middle of a line
            yield from map(json.loads, iter(lambda: self._reader.readline(_LONGEST), b""))

    def receive(self) -> tuple[Message | None, list[int]]:
        """With any descriptor. It is for where the other end sends one message, and then waits."""
        if self.link is None:
            return next(iter(self), None), []
        parts, descriptors = [b""], []
        while not parts[-1].endswith(b"\n"):
            part, more, _, _ = socket.recv_fds(self.link, 2**16, 1)
            if not part:
                return None, []
            parts.append(part)
            descriptors += more
        return json.loads(b"".join(parts)), descriptors

    def close(self) -> None:
        for part in (self._writer, self._reader, self.link):
            with suppress(OSError):
                if part:
                    part.close()
