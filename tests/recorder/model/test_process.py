import os
import pty
import select
import signal
import sys

import pytest

from knowngood.model.system.process import run_process


def test_the_end_of_captured_output_is_kept():
    ending = run_process(["sh", "-c", "seq 100000; echo oops >&2; exit 3"], streams="capture")
    assert (ending.status, ending.exit_code) == ("failed", 3)
    assert ending.tail.endswith("100000\noops\n") and len(ending.tail) < 70_000


def test_tee_passes_output_on_and_waits_for_no_stray_child(capfd, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    ending = run_process(["sh", "-c", f"cat {fifo} & echo out; echo err >&2"], streams="tee")
    fifo.write_text("")
    assert capfd.readouterr() == ("out\n", "err\n")
    assert sorted(ending.tail.split()) == ["err", "out"]


def test_a_command_that_cannot_start(tmp_path):
    (tmp_path / "plain").touch()
    endings = [run_process([str(tmp_path / name)], streams="capture") for name in ("missing", "plain")]
    assert [(each.status, each.exit_code) for each in endings] == [
        ("could_not_run", 127),
        ("could_not_run", 126),
    ]


def test_a_time_out_ends_the_whole_group_even_if_it_ignores_the_signal(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    ending = run_process(["sh", "-c", f"(trap '' TERM; echo up; sleep 60) > {fifo} & wait"], timeout=0.5)
    assert (ending.status, ending.exit_code) == ("timed_out", 124)
    os.set_blocking(reader, True)
    assert os.read(reader, 9) == b"up\n"
    assert select.select([reader], [], [], 20)[0] and os.read(reader, 1) == b""


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("timeout", [None, 60])
def test_the_terminal_and_its_keys_reach_the_command(timeout):
    script = 'read word; echo "got $word"; read more'
    code = "from knowngood.model.system.process import run_process\n"
    code += f"print(run_process(['sh', '-c', {script!r}], timeout={timeout}))"
    pid, terminal = pty.fork()
    if not pid:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a suite that runs in the background has it ignored
        os.execv(sys.executable, [sys.executable, "-c", code])
    seen = b""
    for keys, awaited in ((b"hello\n", b"got hello"), (b"\x03", b"killed=True")):
        os.write(terminal, keys)
        while awaited not in seen:
            assert select.select([terminal], [], [], 30)[0]
            seen += os.read(terminal, 1000)
    assert b"exit_code=130" in seen
    assert os.waitpid(pid, 0)[1] == 0


def test_a_script_that_names_no_interpreter_goes_to_the_shell(tmp_path):
    script = tmp_path / "job"
    script.write_text('echo "$1"; exit 3\n')
    script.chmod(0o700)
    ending = run_process([str(script), "two words"], streams="capture")
    assert (ending.exit_code, ending.tail) == (3, "two words\n")
