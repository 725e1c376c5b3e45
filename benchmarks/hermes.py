"""knowngood beside restic on a Hermes home: a made-up one, or a copy of FOLDER. Usage: hermes.py [FOLDER]"""

import shutil
import sys

from hermes_home import HermesHome
from measure import KNOWNGOOD, bench, median, table

REPEATS = 5


def hermes(folder=None):
    with bench() as place:
        if folder:
            shutil.copytree(folder, place.source, symlinks=True, dirs_exist_ok=True)
        else:
            HermesHome(place.source).build()
        sizes = [path.stat().st_size for path in place.source.rglob("*") if path.is_file()]
        place.configure('profile = "hermes"')
        backup = ("restic", "backup", "-q", "-r", "restic", place.source)

        def first():
            place.forget()
            place.new_restic()
            return place.snapshot("recorded"), place.run(*backup)

        def idle():
            return place.snapshot("unchanged"), place.run(*backup)

        def one_line():
            with (place.source / "SOUL.md").open("a") as soul:
                soul.write(f"Keep an answer under {soul.tell()} words.\n")
            return place.snapshot("recorded"), place.run(*backup)

        def status():
            return place.run(KNOWNGOOD, "status"), place.run(*backup, "--dry-run")

        rows = []
        for step in (first, idle, one_line, status):
            ours, theirs = map(median, zip(*(step() for _ in range(REPEATS)), strict=True))
            figures = (f"{ours.cpu:.3f}", f"{theirs.cpu:.3f}", f"{ours.cpu / theirs.cpu:.2f}")
            rows.append([step.__name__.replace("_", " "), *figures, f"{ours.megabytes:.0f}"])
        print(f"{len(sizes)} files, {sum(sizes) / 1e6:.1f} MB ·", place.about_restic())
    table(["CPU seconds", "knowngood", "restic", "knowngood ÷ restic", "knowngood's peak MB"], rows)


if __name__ == "__main__":
    hermes(*sys.argv[1:])
