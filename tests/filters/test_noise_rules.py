import pytest

from knowngood_filters.diff import differences
from knowngood_filters.model import Context, Document
from knowngood_filters.noise.classify import classify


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
