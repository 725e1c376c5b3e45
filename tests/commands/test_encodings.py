"""Files that are neither UTF-8 nor marked UTF-16 leak nothing, and come back exactly or say why not."""

import pytest

from knowngood.config.load import load_config
from knowngood.operations.snapshot.commit import Cause
from knowngood.operations.take_snapshot import take_snapshot
from support import every_byte

SECRET = "Zürich€Xq81kk"


def record(home, files):
    home.write(files)
    take_snapshot(load_config(home.config), Cause())


def test_stray_bytes_hide_no_secret_and_each_file_gets_its_own_spelling_back(home, tmp_path):
    files = {
        "a.yaml": f"größe: 5\ncontraseña: gatoNegro77\npassword: {SECRET}\n".encode("cp1252"),
        "notes.md": f"It was {SECRET}\n".encode(),
    }
    record(home, files)

    assert not any(part in every_byte(home.store) for part in (b"gatoNegro", b"Xq81kk"))
    home.run("restore", "1", "--to", str(tmp_path / "out"))
    assert {name: (tmp_path / "out/bot" / name).read_bytes() for name in files} == files


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-32"])
def test_wide_text_is_not_copied_and_its_secrets_are_hidden_elsewhere(home, codec):
    wide = '{"password": "gatoNegro77x"}'.encode(codec)
    record(home, {"a.json": wide, "notes.md": "It was gatoNegro77x\n"})

    assert b"gatoNegro" not in every_byte(home.store).replace(b"\0", b"")
    assert "UTF-16" in str(home.json("policy"))
