from pathlib import Path

import pytest

from knowngood.config.model import Source
from knowngood.config.policy.resolve import Policies


class Walker(Policies):
    def of(self, path, content="a = 1\n", size=None):
        """The policy that a file gets when it is reached as a scan reaches it."""
        for folder in reversed(Path(path).parents[:-1]):
            if decision := self.for_folder(str(folder), ()):
                return decision.policy
        data = content if isinstance(content, bytes) else content.encode()
        return (self.ignored(path) or self.for_file(path, size or len(data), data[:8192])).policy


@pytest.fixture
def policies():
    def build(profile="generic", **lists):
        return Walker(Source.from_description("bot", {"path": "/srv/bot", "profile": profile, **lists}))

    return build
