"""The `knowngood` command."""

import sys

from knowngood.cli import fast_path


def main() -> None:
    arguments = sys.argv[1:]
    with fast_path.little_collection(arguments):
        fast_path.exit_if_answered(arguments)
        fast_path.spare_optional_imports(arguments)
        fast_path.defer_dataclass_methods()

        from knowngood.cli.main import run

        code = run(arguments)
    sys.exit(code)


if __name__ == "__main__":
    main()
