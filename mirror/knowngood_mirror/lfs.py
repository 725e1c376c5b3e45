"""Keep large files in Git LFS: a pointer in the tree, the bytes beside the repository."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from knowngood_mirror import lfs_objects
from knowngood_mirror.disk import sync_with_parents
from knowngood_mirror.errors import Blocked, GitError
from knowngood_mirror.git import Git
from knowngood_mirror.outgoing import span
from knowngood_mirror.repository import Repository
from knowngood_mirror.transport import Remote
from knowngood_mirror.urls import is_path

_REMOTE = "knowngood-mirror"
_UPLOAD_BATCH = 500


def store(repository: Repository, data: bytes) -> bytes:
    """Keep `data`, and return the pointer to commit in its place. As in git-lfs, an empty file has none."""
    require_program()
    pointer = lfs_objects.pointer_to(data) if data else b""
    path = lfs_objects.object_path(repository.path, pointer)
    if path and not path.exists():
        with repository.writing() as git:
            if git.run(*_program(git), "clean", feed=data) != pointer:
                lfs_objects.keep(git.directory, data)  # git-lfs passes over what looks like a pointer
            sync_with_parents(git.directory, path)
    return pointer


def load(repository: Repository, pointer: bytes) -> bytes:
    """The bytes that a pointer names. A fetched mirror gets them from where it came, on demand."""
    if not pointer:
        return b""
    path = lfs_objects.object_path(repository.path, pointer)
    if path is None:
        raise GitError("a file under the `lfs` policy has no valid pointer", "Run `knowngood verify`.")
    if not path.exists():
        repository.fetch_large_file(pointer)
    if not path.is_file() or lfs_objects.pointer_to(data := path.read_bytes()) != pointer:
        raise GitError(
            f"the LFS object {path.name[:12]} is missing or damaged",
            "Read it from a mirror that has it, with `--from MIRROR`. In a clone, run `git lfs fetch --all`.",
        )
    return data


def attributes(paths: Iterable[str]) -> bytes:
    """The root .gitattributes that puts exactly these stored paths under LFS."""
    lines = []
    for path in sorted(paths):
        pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", f"/{path}")
        if re.search(r'[\s"]', pattern):
            pattern = '"{}"'.format(pattern.replace("\\", "\\\\").replace('"', '\\"'))
        lines.append(f"{pattern} filter=lfs diff=lfs merge=lfs -text\n")
    return "".join(lines).encode()


def require_program() -> None:
    import shutil

    if not shutil.which("git-lfs"):
        raise Blocked(
            "the `lfs` policy needs git-lfs, which is not installed",
            "Install it (`apt install git-lfs`, `brew install git-lfs`), or give the path another policy.",
        )


def copy_objects(repository: Repository, directory: Path, *, since: str | None) -> None:
    """Copy to another git directory what the public commits after `since` name."""
    for oid in _outgoing(repository, since):
        lfs_objects.copy(repository.path, directory, oid)


def push_objects(repository: Repository, remote: Remote, *, since: str | None) -> None:
    """Upload what the public commits after `since` name."""
    if folder := _folder_of(remote.url):
        copy_objects(repository, folder, since=since)
    elif oids := _outgoing(repository, since):
        require_program()
        if remote.url.startswith("git://") and not _has_server_of_its_own(repository.git, remote):
            raise Blocked("git:// can't carry LFS objects", "Use an https:// or SSH URL, or set `lfs.url`.")
        command = (*_program_for(repository.git, remote), "push", "--object-id", _REMOTE)
        for start in range(0, len(oids), _UPLOAD_BATCH):
            remote.call(repository.git, *command, *oids[start : start + _UPLOAD_BATCH])


def download(repository: Repository, remote: Remote, pointer: bytes) -> None:
    """Get one object from a mirror."""
    if not (folder := _folder_of(remote.url)):
        require_program()
        remote.call(repository.git, *_program_for(repository.git, remote), "smudge", feed=pointer)
    elif path := lfs_objects.object_path(folder, pointer):
        lfs_objects.copy(folder, repository.path, path.name)


def _outgoing(repository: Repository, since: str | None) -> list[str]:
    return lfs_objects.held(repository.git, span(since))


def _has_server_of_its_own(git: Git, remote: Remote) -> bool:
    return git.transport("config", "lfs.url", deadline=remote.deadline).returncode == 0


def _program(git: Git) -> tuple[str, ...]:
    return ("-c", f"lfs.storage={git.directory / 'lfs'}", "-c", "lfs.locksverify=false", "lfs")


def _program_for(git: Git, remote: Remote) -> tuple[str, ...]:
    return ("-c", f"remote.{_REMOTE}.url={remote.url}", "-c", f"remote.lfsdefault={_REMOTE}", *_program(git))


def _folder_of(url: str) -> Path | None:
    """The git directory of a mirror on this machine."""
    if not (is_path(url) or url.startswith("file://")):
        return None
    folder = Path(url if is_path(url) else unquote(urlsplit(url).path))
    return folder / ".git" if (folder / ".git").is_dir() else folder
