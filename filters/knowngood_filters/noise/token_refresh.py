"""The `token-refresh` rule: an OAuth token renewed with its expiry, for the same account and scopes."""

from knowngood_filters.model import Key, Value
from knowngood_filters.noise import terms
from knowngood_filters.noise.clock import SKEW
from knowngood_filters.noise.field import Field, Scene
from knowngood_filters.noise.rules import NoiseRule, accept, refuse
from knowngood_filters.secrets.placeholder import is_placeholder
from knowngood_filters.times import DAY, moment, steps
from knowngood_filters.vocabulary import words

# A token that lasts longer is a key by another name.
LONGEST_LIFE = 90 * DAY


TOKEN_REFRESH = NoiseRule(
    "token-refresh",
    refuse("no part of a login", lambda f, _: not (_is_token(f) or _is_renewed_time(f) or _is_lifetime(f))),
    refuse("the account or scopes changed", lambda f, s: s.around(f, _changes_grant)),
    accept("an OAuth token was renewed for the same account and scopes", lambda f, s: _is_renewal(f, s)),
)


def _is_renewal(field: Field, scene: Scene) -> bool:
    tokens, times = scene.around(field, _is_access_token), scene.around(field, _is_renewed_time)
    return any(_belong_together(field, token, time) for token in tokens[:20] for time in times[:20])


def _belong_together(field: Field, token: Field, time: Field) -> bool:
    """Whether the three are of one login: in the same record, and under the same prefix."""
    home = _home(token)
    is_token_time = _home(time) == home or (_home(time) == home[:-1] and terms.TOKEN_HOLDER.ends(token.owner))
    is_part = field is time or _home(field) == home
    return is_token_time and is_part and _prefix(time) | _prefix(field) <= _prefix(token)


def _home(field: Field) -> Key:
    """Its record, or the table that holds it as a key-value row."""
    return field.records[: field.homes][-1].key


def _prefix(field: Field) -> set[str]:
    """What tells `GITHUB_ACCESS_TOKEN` from the other tokens in its file."""
    known = (terms.TOKEN_WORD, terms.EXPIRY, terms.TIME_SUFFIX)
    return {word for word in words(field.name) if not any(kind.is_all_of(word) for kind in known)}


def _is_access_token(field: Field) -> bool:
    if not field.records or not _is_replaced_text(field) or terms.HANDMADE.is_in(field.name):
        return False
    has_companion = terms.BARE_TOKEN.is_all_of(field.name) and any(
        terms.COMPANION_TOKEN.ends(name) or words(name) == ("token", "type") for name in field.records[0].new
    )
    return has_companion or terms.ACCESS_TOKEN.ends(field.name)


def _is_token(field: Field) -> bool:
    return _is_access_token(field) or (_is_replaced_text(field) and terms.COMPANION_TOKEN.ends(field.name))


def _is_replaced_text(field: Field) -> bool:
    return _is_text(field.old) and _is_text(field.new)


def _is_text(value: Value) -> bool:
    return isinstance(value, str) and bool(value)


def _is_lifetime(field: Field) -> bool:
    """Whether it is an `expires_in`, which varies a little from one token to the next."""
    numbers = field.numbers
    return bool(numbers and terms.LIFETIME.ends(field.name) and 0 < numbers[1] <= 2 * numbers[0])


def _is_renewed_time(field: Field) -> bool:
    is_expiry = terms.EXPIRY.is_in(field.name)
    if not is_expiry and not terms.REFRESHED.is_in(field.name) and not _starts_lifetime(field):
        return False
    if is_placeholder(field.old) and is_placeholder(field.new):
        return True  # a fingerprinted file shows only that it moved
    old, new = moment(field.old), moment(field.new)
    if not old or not new:
        return False
    life = 5 * LONGEST_LIFE if terms.LONG_LIVED.is_in(field.name) else LONGEST_LIFE
    latest = field.context.new_mtime + (life if is_expiry else SKEW)
    return any(was < now <= latest for was, now in steps(old, new))


def _starts_lifetime(field: Field) -> bool:
    """Whether it is the time of writing beside an `expires_in`, so that the two give the expiry."""
    is_written = terms.CREATED.is_in(field.name) or terms.EDITED.is_in(field.name)
    return is_written and any(
        terms.LIFETIME.ends(name) for record in field.records[:1] for name in record.new
    )


def _changes_grant(field: Field) -> bool:
    if _is_token(field) or _is_renewed_time(field) or moment(field.new):
        return False
    return terms.GRANT.is_in(field.name) or (len(field.owners) > 1 and terms.GRANT.is_all_of(field.owner))
