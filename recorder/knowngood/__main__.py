"""The `knowngood` command."""

import gc
import os
import sys


def _answered_quickly(arguments: list[str]) -> bool:
    """A hook's event and a snapshot with nothing to do come too often to load the whole program for."""
    if "hook" in arguments:
        from knowngood.operations.hooks.entry import handle_if_event

        return handle_if_event(arguments)
    if "snapshot" in arguments:
        from knowngood.cli.fast_path import answer_if_idle

        return answer_if_idle(arguments)
    return False


def _spare_optional_imports(arguments: list[str]) -> None:
    """deepdiff loads each of these that is installed, for values that no file holds."""
    if "mcp" not in arguments:
        for name in ("numpy", "pandas", "polars", "pydantic"):
            sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def main() -> None:
    # A run makes many objects and few cycles, so the default pace of collection only wastes time.
    # A snapshot is over before its few could matter.
    gc.set_threshold(1_000_000 if "snapshot" in sys.argv else 100_000)
    if _answered_quickly(sys.argv[1:]):
        os._exit(0)  # tidying up would add a tenth to its time

    from knowngood.cli.main import run

    _spare_optional_imports(sys.argv[1:])
    code = run(sys.argv[1:])
    gc.freeze()  # or the interpreter searches every object for cycles on its way out
    sys.exit(code)


if __name__ == "__main__":
    main()
