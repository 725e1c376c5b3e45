import pytest

from knowngood_filters.diff import differences
from knowngood_filters.model import Context, Document
from knowngood_filters.noise.classify import classify
from knowngood_filters.noise.rules import NoiseRule, accept, first_skip, refuse


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ({"request_count": 4}, {"request_count": 9}, "a tally rose (named as only a tally is)"),
        ({"stats": {"visits": 4}}, {"stats": {"visits": 9}}, "a tally rose (among statistics)"),
        ({"input_tokens": 4}, {"input_tokens": 9}, "usage rose (only a meter reports it)"),
        ({"max_request_count": 4}, {"max_request_count": 9}, None),
    ],
)
def test_a_receipt_names_the_rule_that_fired(old, new, why):
    context = Context("bot/data.json", old_mtime=1.8e9, new_mtime=1.8e9 + 60)
    [skip] = classify(differences(Document(old), Document(new)), context)
    assert (skip and (skip.rule, skip.why)) == (why and ("counter", why))


def test_a_refusal_ends_its_own_rule_and_leaves_the_next_to_decide():
    odd = NoiseRule("odd", refuse("small", lambda n, _: n < 10), accept("odd by {}", lambda n, _: n % 2))
    rest = NoiseRule("rest", accept("below 20", lambda n, _: n < 20, "activity"))
    assert [first_skip([odd, rest], n, None) for n in (3, 11, 22)] == [
        ("activity", "rest", "below 20"),
        ("noise", "odd", "odd by 1"),
        None,
    ]
