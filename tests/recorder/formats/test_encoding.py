import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowngood.formats.encoding import decode, encode
from knowngood.model.errors import KnowngoodError

NOTE = "name: café – 5 €\r\nnext: line\r\n"
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
def test_every_way_of_saving_gives_the_same_text(codec):
    decoded = decode(NOTE.encode(codec))
    assert decoded.text == NOTE
    assert encode(decoded.text, decoded.encoding) == NOTE.encode(codec)


@pytest.mark.parametrize("codec", WIDE)
@pytest.mark.parametrize("text", ["{}", "日本語のメモです\n", "Запомни это\n", "smile 😀\n"])
def test_wide_text_needs_no_bom(text, codec):
    assert decode(text.encode(codec)).text == text


@pytest.mark.parametrize(
    "data",
    [
        "café – ok ".encode() + b"\x92",
        "café – ok 😀".encode()[:-1],
        "café – ok é".encode()[:-1],
        "café – ok é".encode("utf-16")[:-1],
        "café – ok 😀".encode("utf-16")[:-2],
    ],
)
def test_a_stray_byte_or_a_cut_spoils_nothing_else(data):
    decoded = decode(data)
    assert decoded.text.startswith("café – ok ")
    assert decoded.text.encode().decode() == decoded.text
    assert encode(decoded.text, decoded.encoding) == data


def test_text_that_a_crash_padded_is_still_text():
    assert decode(b'{"model": "small"' + b"\0" * 500).text.startswith('{"model"')


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", b"\0" * 64, random.Random(1).randbytes(4096)]
)
def test_binary_is_not_text(data):
    assert decode(data) is None


def test_a_character_that_the_encoding_lacks_is_a_clear_error():
    with pytest.raises(KnowngoodError, match="cannot hold"):
        encode("日本", decode(b"caf\xe9\n").encoding)


@given(
    st.text().flatmap(lambda text: st.sampled_from(["utf-8", "utf-8-sig", *WIDE]).map(text.encode)),
    st.binary(max_size=4),
    st.integers(0, 40),
)
def test_any_bytes_come_back(data, junk, offset):
    data = data[:offset] + junk + data[offset:]
    decoded = decode(data)
    assert decoded is None or encode(decoded.text, decoded.encoding) == data
