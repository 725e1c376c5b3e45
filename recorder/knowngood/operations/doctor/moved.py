"""Checks of a record that `init --from` brought here: what a move leaves undone."""

import re
from collections.abc import Iterator
from pathlib import Path

from knowngood.capture.compare.content_of import document_of, placeholders_in, text_of
from knowngood.config.model import Config
from knowngood.model import words
from knowngood.model.address import Address
from knowngood.model.state import State
from knowngood.operations.doctor.finding import Diagnosis
from knowngood.queries.moves import former_home, last_move
from knowngood.queries.reader import Reader
from knowngood.store.store import Store
from knowngood_filters.identity import ABSENT, descend, leaves
from knowngood_filters.secrets.placeholder import PLACEHOLDER


def check_move(config: Config, store: Store | None) -> Iterator[Diagnosis]:
    number = last_move(store.history) if store else None
    if store is None or number is None:
        return
    reader = Reader.on_machine(config, store)
    before, live = store.history.state(number), reader.state(reader.live)
    findings = []
    if blank := list(_blank_secrets(before, live)):
        findings.append(Diagnosis("warning", f"secrets are still blank: {_few(blank)}", "Enter each again."))
    old_home = former_home(store.history, number)
    if old_home and Path(old_home) != Path.home() and (stale := list(_naming(live, old_home))):
        hint = "Change them to this machine's paths."
        findings.append(
            Diagnosis("warning", f"paths still lead into the old home, {old_home}: {_few(stale)}", hint)
        )
    if not (config.notify.command or config.notify.urls):
        hint = "A mirror does not hold it. Add a [notify] table to the config."
        findings.append(
            Diagnosis("warning", "no notify target is set, so nobody hears of a high change", hint)
        )
    yield from findings or [Diagnosis("ok", "nothing is left to do")]


def _blank_secrets(before: State, live: State) -> Iterator[str]:
    for path in sorted(
        path for path in before.entries if path in live.entries and placeholders_in(before, path)
    ):
        was, now = document_of(before, path), document_of(live, path)
        if was is None or now is None:
            continue
        for key, value in leaves(was.value):
            if PLACEHOLDER.search(str(value)) and descend(now.value, key) in (
                ABSENT,
                PLACEHOLDER.sub("", str(value)),
            ):
                yield str(Address(path, key))
        blanked = {PLACEHOLDER.sub("", line) for line in was.lines if PLACEHOLDER.search(line)}
        yield from [path] if blanked.intersection(line for line in now.lines if line.strip()) else []


def _naming(live: State, folder: str) -> Iterator[str]:
    pattern = re.compile(re.escape(folder) + r"(?![\w.-])")
    for path, entry in sorted(live.entries.items()):
        parts = entry.parts if entry.policy.holds_text else ()
        if any(
            pattern.search(text)
            for text in (entry.link or "", *(text_of(live, path, part) for part in parts))
        ):
            yield path


def _few(names: list[str]) -> str:
    return words.shorten(", ".join(names), 400)
