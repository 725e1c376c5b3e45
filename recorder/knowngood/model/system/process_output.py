"""Where a command's output goes, and how the end of it is kept."""

import os
import select
import threading
from contextlib import suppress
from typing import Literal

# pass: the command has our own streams. tee: the same, but the end of what goes to a file or pipe is kept.
# aside: as tee, but all of it goes to stderr, which leaves stdout to us.
# capture: it has no input and no terminal, and its output is only kept.
Streams = Literal["pass", "tee", "aside", "capture"]

_TAIL_BYTES = 64 * 1024
_TICK_SECONDS = 0.02


class Output:
    """Pipes in place of the child's output streams, copied on to ours, with the last bytes kept."""

    def __init__(self, streams: Streams) -> None:
        self._kept = b""
        # Where each pipe's bytes go on to, by its reading end.
        self._onward: dict[int, int | None] = {}
        self._ended = threading.Event()
        self._copier = threading.Thread(target=self._copy, daemon=True)
        self.stdout = self.stderr = None
        if streams == "capture":
            self.stdout = self.stderr = self._pipe(None)
        elif streams == "aside":
            self.stdout = self.stderr = self._pipe(2)
        elif streams == "tee":
            self.stdout = None if os.isatty(1) else self._pipe(1)
            # One pipe for `2>&1`, which keeps the order of the lines.
            self.stderr = (
                self.stdout if os.path.sameopenfile(1, 2) else None if os.isatty(2) else self._pipe(2)
            )

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._copier.ident is None:
            self.follow()
        self._copier.join()

    @property
    def tail(self) -> str:
        """The end of the output, in whole lines, since a secret that is cut in two cannot be found."""
        kept = self._kept.partition(b"\n")[2] if len(self._kept) == _TAIL_BYTES else self._kept
        return kept.decode(errors="replace")

    def follow(self) -> None:
        for end in {self.stdout, self.stderr}:
            if end is not None:
                os.close(end)
        self._copier.start()

    def _pipe(self, onward: int | None) -> int:
        reading, writing = os.pipe()
        self._onward[reading] = onward
        return writing

    def _copy(self) -> None:
        # Something that the child left running may hold a pipe open, so its end is not waited for.
        rounds_after_end = 32
        while self._onward and rounds_after_end:
            ended = self._ended.is_set()
            ready = select.select(list(self._onward), [], [], _TICK_SECONDS)[0]
            for pipe in ready:
                self._copy_some(pipe)
            if ended:
                rounds_after_end = rounds_after_end - 1 if ready else 0
        for pipe in self._onward:
            os.close(pipe)

    def _copy_some(self, pipe: int) -> None:
        data, onward = os.read(pipe, _TAIL_BYTES), self._onward[pipe]
        self._kept = (self._kept + data)[-_TAIL_BYTES:]
        if not data or (onward is not None and not _write_all(onward, data)):
            del self._onward[pipe]
            os.close(pipe)


def _write_all(descriptor: int, data: bytes) -> bool:
    try:
        while data:
            select.select([], [descriptor], [])
            with suppress(BlockingIOError):
                data = data[os.write(descriptor, data) :]
    except OSError:
        return False
    return True
