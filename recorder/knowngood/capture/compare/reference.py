"""What is known of a file's settings on this machine. It is imported only once something has changed."""

import os
from functools import lru_cache

from knowngood.capture.sessions.hook_command import own_fields, own_hooks
from knowngood.config.policy.reference import reference_for
from knowngood.config.policy.resolve import Policies
from knowngood_filters.risk.facts import Reference


@lru_cache(maxsize=4)
def reference_of(policies: Policies | None, path: str) -> Reference:
    if policies is None:
        return Reference()
    reference = reference_for(policies.profile, path)
    if reference.settings and policies.config_file:
        return reference._replace(
            own_hooks=own_hooks(policies.config_file, policies.profile.name),
            own_fields=own_fields(policies.profile.name),
            home=os.path.expanduser("~"),
        )
    return reference
