"""The kinds of value that records share, with the limits that a reader checks."""

from typing import Annotated

from msgspec import Meta

_DAY = r"(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_LEAP_YEAR = r"[0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00"
_DATE = rf"(?!0|9999)([0-9]{{4}}-({_DAY})|({_LEAP_YEAR})-02-29)"
_IN_A_NAME = r"\x00-\x20\x7f/~^:?*\[\\"

Time = Annotated[
    str,
    Meta(
        description="UTC, to the second.",
        max_length=20,
        pattern=rf"^{_DATE}T([01][0-9]|2[0-3])(:[0-5][0-9]){{2}}Z$",
    ),
]
Number = Annotated[int, Meta(description="A snapshot's number.", ge=1, le=2**53 - 1)]
Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(ge=-(2**40), le=2**40)]
RecordedPath = Annotated[
    str,
    Meta(
        description="Relative, with no empty, . or .. segment.",
        pattern=r"^(?![\s\S]*\x00)(?!([\s\S]*/)?\.{0,2}(/|(?![\s\S])))",
    ),
]
AbsolutePath = Annotated[str, Meta(pattern=r"^/[^\x00]*$")]
LinkTarget = Annotated[str, Meta(pattern=r"^[^\x00]+$")]
Name = Annotated[
    str,
    Meta(
        description="Of a store or a source.",
        max_length=64,
        pattern=rf"^[^.{_IN_A_NAME}-][^{_IN_A_NAME}]*(?![\s\S])",
    ),
]
Pointer = Annotated[str, Meta(description="A JSON Pointer, or empty for the whole path.", pattern="^(/|$)")]
