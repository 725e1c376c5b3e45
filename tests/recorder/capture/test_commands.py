import pytest

from knowngood.capture.loaded.commands import words_of


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("~/bin/guard.sh", ["~/bin/guard.sh"]),
        ('"$CLAUDE_PROJECT_DIR"/hooks/a b.sh', ["$CLAUDE_PROJECT_DIR/hooks/a", "b.sh"]),
        ("'/x/my guard.sh' --fast", ["/x/my guard.sh"]),
        ("MODE=1 timeout 5 /usr/bin/env python3 -u /x/guard", ["/x/guard"]),
        ("bash -lc 'cd /x && ./a.sh | /x/b' >> /x/log.md 2>&1", ["/x", "./a.sh", "/x/b"]),
        ("uv run --directory /x server.py --output /x/out.json", ["/x", "server.py"]),
        ("python -m tides.serve", ["tides/serve.py", "tides/serve/__main__.py"]),
        ('. "$(dirname "$0")/lib.sh"', ["./lib.sh"]),
        ("echo $(cat /x/brief.md)", ["/x/brief.md"]),
        ("tee -a /x/notes.md", []),
        ("node -e 'require(1)'", []),
        ("/x/venv/bin/knowngood hook claude-code --config /x/config.toml", []),
        ("/x/a.sh 'never closed", ["/x/a.sh"]),
    ],
)
def test_the_files_that_a_command_names(line, expected):
    assert [word.text for word in words_of(line) if word.use != "program"] == expected


def test_with_arguments_no_shell_splits_the_program():
    assert [word.text for word in words_of("/x/my tools/serve", ["--port", "1"])] == ["/x/my tools/serve"]
