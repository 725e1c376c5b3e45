import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowngood.formats.encoding import decode, decode_recorded, encode
from knowngood.model.errors import KnowngoodError

NOTE = "name: café – 5 €\r\nnext: line\r\n"
RETIRED = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_way_of_saving_gives_the_same_text(codec):
    decoded = decode(NOTE.encode(codec))
    assert decoded.text == NOTE
    assert encode(decoded.text, decoded.encoding) == NOTE.encode(codec)


@pytest.mark.parametrize("codec", [*RETIRED, "utf-32"])
@pytest.mark.parametrize("text", ["{}", NOTE, "日本語のメモです\nkey: x\n", "Запомни это\n"])
def test_wide_text_with_no_utf_16_mark_is_not_read(text, codec):
    assert decode(text.encode(codec)) is None


@pytest.mark.parametrize("cut", [1, 2])
def test_half_a_utf_16_character_is_not_read(cut):
    assert decode("café – ok 😀".encode("utf-16")[:-cut]) is None


@pytest.mark.parametrize("codec", RETIRED)
@pytest.mark.parametrize(("mark", "junk"), [("", b""), ("\ufeff", b""), ("\ufeff", b"x")])
def test_what_was_recorded_in_a_wide_encoding_still_opens(codec, mark, junk):
    data, name = (mark + NOTE).encode(codec) + junk, codec + "+bom" * len(mark) + "+stray" * len(junk)
    text = decode_recorded(data, name).text
    assert (text[: len(NOTE)], encode(text, name)) == (NOTE, data)


@pytest.mark.parametrize("data", [NOTE.encode("cp1252"), b"\xe9\xe9\xe9\xe9\xe9 \xc3\xa9 \x81"])
def test_what_was_recorded_as_windows_1252_comes_back(data):
    assert encode(decode_recorded(data, "windows-1252").text, "windows-1252") == data


@pytest.mark.parametrize(
    "data",
    [
        "café – ok ".encode() + b"\x92",
        "café – ok 😀".encode()[:-1],
        "café – ok é".encode()[:-1],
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
        encode("\ud800", "utf-8")


@given(
    st.text().flatmap(
        lambda text: st.sampled_from(["utf-8", "utf-8-sig", "utf-16", *RETIRED]).map(text.encode)
    ),
    st.binary(max_size=4),
    st.integers(0, 40),
)
def test_any_bytes_come_back(data, junk, offset):
    data = data[:offset] + junk + data[offset:]
    decoded = decode(data)
    assert decoded is None or encode(decoded.text, decoded.encoding) == data
