"""Gives a shared remote a default branch, so that a plain clone of it shows something."""

import time

from knowngood_mirror.refs import HEADS
from knowngood_mirror.repository import NewCommit
from knowngood_mirror.transport import Remote, scratch_repository

# A remote does not say which branch its HEAD is waiting for.
_USUAL_NAMES = ("main", "master")


def leave_signpost(url: str, readme: bytes, timeout: float) -> None:
    """Does nothing where there is a default branch already. A branch that HEAD did not want is taken back."""
    remote = Remote(url, time.monotonic() + timeout)
    with scratch_repository() as scratch:
        if remote.refs(scratch.git, "HEAD", *(HEADS + name for name in _USUAL_NAMES)):
            return
        commit = scratch.append_to(
            HEADS + "signpost",
            NewCommit("Say where the records are\n", int(time.time()), {"README.md": readme}),
        )
        for ref in (HEADS + name for name in _USUAL_NAMES):
            remote.call(scratch.git, "push", "--", url, f"{commit}:{ref}")
            if remote.refs(scratch.git, "HEAD"):
                return
            remote.call(scratch.git, "push", f"--force-with-lease={ref}:{commit}", "--", url, f":{ref}")
