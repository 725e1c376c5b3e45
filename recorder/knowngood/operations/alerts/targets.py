"""The ways to reach someone. A target may hold a token, so no error quotes it or its answer."""

import hmac
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from knowngood.config.model import Notify
from knowngood.model import jsontext, words
from knowngood.model.jsontext import Json

TIME_LIMIT = 15.0


class Recipient(NamedTuple):
    # Names it in the outbox, and gives nothing away.
    id: str
    # Names it to a person: its place in the config.
    label: str
    # Gives None, or why the message did not arrive.
    send: Callable[[Json], str | None]


def targets(notify: Notify, key: bytes) -> list[Recipient]:
    """The configured recipients.

    A command keeps its id when it is edited, so that fixing it sends what it missed.
    """
    found = [Recipient("command", "notify.command", partial(_run, notify.command))] if notify.command else []
    for number, url in enumerate(dict.fromkeys(notify.urls)):
        name = hmac.digest(key, url.encode(), "sha256").hex()[:12]
        found.append(Recipient(name, f"notify.urls[{number}]", partial(_in_time, _post, url)))
    return found


def ping(url: str) -> str | None:
    return _in_time(_get, url)


def _run(command: tuple[str, ...], message: Json) -> str | None:
    import tempfile

    from knowngood.model.system.process import run_process

    with tempfile.TemporaryFile() as feed:
        feed.write((jsontext.dumps(message) + "\n").encode())
        feed.seek(0)
        ending = run_process(command, timeout=TIME_LIMIT, streams="capture", feed=feed)
    return {
        "passed": None,
        "failed": f"it failed with exit code {ending.exit_code}",
        "timed_out": f"it took over {TIME_LIMIT:g} s",
        "could_not_run": f"it could not run ({ending.tail})",
    }[ending.status]


def _post(url: str, message: Json) -> str | None:
    try:
        import apprise
    except ImportError:
        return f"Apprise is not installed. {words.install_extra('notify')}"
    service = apprise.Apprise()
    if not service.add(url):
        return "Apprise does not understand the URL"
    arrived = service.notify(
        title=f"knowngood on {message['name']}",
        body="\n".join(filter(None, [message["title"], message["text"]])),
        notify_type=apprise.NotifyType.WARNING
        if message["state"] == "started"
        else apprise.NotifyType.SUCCESS,
        body_format=apprise.NotifyFormat.TEXT,
    )
    return None if arrived else "the service refused it or could not be reached"


def _get(url: str) -> str | None:
    from base64 import b64encode
    from urllib.error import HTTPError
    from urllib.parse import unquote, urlsplit
    from urllib.request import Request, urlopen

    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = Request(parts._replace(netloc=host).geturl(), headers={"User-Agent": "knowngood"})
    if login:
        request.add_unredirected_header(
            "Authorization", "Basic " + b64encode(unquote(login).encode()).decode()
        )
    try:
        urlopen(request, timeout=TIME_LIMIT).close()
    except HTTPError as error:
        error.close()
        return f"it answered with status {error.code}"
    except OSError:
        return "it could not be reached"
    return None


def _in_time(attempt: Callable[..., str | None], *arguments: object) -> str | None:
    """Runs an attempt within TIME_LIMIT.

    A socket's own limit bounds neither a name lookup nor a slow answer.
    """
    errors: list[str | None] = []

    def run() -> None:
        try:
            errors.append(attempt(*arguments))
        except Exception as error:
            errors.append(f"it failed with {type(error).__name__}")

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(TIME_LIMIT)
    return errors[0] if errors else f"it took over {TIME_LIMIT:g} s"
