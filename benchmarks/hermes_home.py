"""A made-up Hermes home with the mix of a real one: 635 files and 9 MB. It is seeded."""

import json
import random
import sqlite3
import string
from contextlib import closing
from pathlib import Path

from home import WORDS, iso

# A path, how many files have it, and their mean size in bytes.
MIX = (
    ("SOUL.md", 1, 3000),
    ("memories/MEMORY{}.md", 4, 3200),
    ("references/note{}.md", 35, 2800),
    ("reviews/review{}.md", 18, 2500),
    ("reviews/verdict{}.json", 12, 20_000),
    ("scripts/task{}.py", 22, 3500),
    ("cron/output/job{group}/run{}.md", 198, 5000),
    ("skills/group{group}/skill{}/SKILL.md", 59, 12_600),
    ("skills/group{group}/skill{group}/references/topic{}.md", 212, 3400),
    ("skills/group{group}/skill{group}/scripts/tool{}.py", 35, 8400),
    ("skills/group0/skill0/schemas/part{}.xsd", 31, 25_000),
    ("skills/.curator_backups/backup{}/skills.tar.gz", 4, 1_530_000),
)
FILES_WITH_A_SECRET = 35
START = 1_780_000_000
# Talk of keys and tokens is what makes the search for secrets look closer.
PLAIN_WORDS = [word for word in WORDS if word not in ("key", "token")]
CHINESE = [chr(code) for code in range(0x4E00, 0x5200)]


class HermesHome:
    def __init__(self, folder: Path):
        self.folder = folder
        self.chance = random.Random(7)

    def build(self):
        writers = {".md": self._markdown, ".py": self._script, ".json": self._report, ".xsd": self._schema}
        for template, count, mean in MIX:
            for number in range(count):
                name = template.format(number, group=number % 12)
                size = int(mean * self.chance.uniform(0.2, 1.8))
                writer = writers.get(Path(name).suffix)
                self._write(name, writer(size).encode() if writer else self.chance.randbytes(size))
        for path in self.chance.sample(sorted(self.folder.glob("skills/**/*.md")), FILES_WITH_A_SECRET):
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n```sh\nexport SERVICE_API_KEY={self._secret()}\n```\n")
        self._write("config.yaml", self._settings().encode())
        self._write("cron/jobs.json", json.dumps({"jobs": [*map(self._job, range(12))]}, indent=2).encode())
        self._write("cron/ticker_heartbeat", f"{START}.5".encode())
        self._fill_executions()

    def _write(self, name, data):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(data)

    def _words(self, count, between=" "):
        return between.join(self.chance.choices(PLAIN_WORDS, k=count))

    def _secret(self):
        return "".join(self.chance.choices(string.ascii_letters + string.digits, k=32))

    def _lines(self, size, line):
        lines = []
        while size > 0:
            lines.append(line())
            size -= len(lines[-1].encode()) + 1
        return "\n".join(lines) + "\n"

    def _markdown(self, size):
        front = (
            f"---\nname: {self._words(2, '-')}\ndescription: {self._words(12)}\n---\n" if size > 6000 else ""
        )
        return front + self._lines(size, self._markdown_line)

    def _markdown_line(self):
        words = self._words
        chinese = "".join(self.chance.choices(CHINESE, k=18))
        weights = {
            f"{words(9).capitalize()}.": 30,
            f"- {chinese} `{words(2, '_')}`": 30,
            f"\n## {words(3)}\n": 10,
            f"| {words(2)} | {words(4)} |": 14,
            f"- **{words(1)} token**: {chinese[:6]} {words(4)}": 4,
            f"The {words(1)} key is in `{words(2, '_').upper()}`.": 3,
            f"```bash\npython scripts/{words(2, '_')}.py --{words(1)} {words(2, '/')}\n```": 3,
            f"```python\nprint({words(2, '_')})\n```": 2,
            f"See https://example.com/{words(3, '/')}": 2,
            f"Look in `C:\\tools\\{words(1)}`.": 0.3,
        }
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def _script(self, size):
        def function():
            name, text = self._words(2, "_"), self._words(6)
            body = f'    for key, row in rows.items():\n        print(f"{{key}}: {text}\\n", row["{name}"])'
            return f'def {name}(rows):\n    """{self._words(40)}."""\n{body}\n    return len(rows)\n\n'

        return self._lines(size, function)

    def _report(self, size):
        findings = [{"id": number, "text": self._markdown(350)} for number in range(size // 500)]
        return json.dumps({"findings": findings}, indent=2, ensure_ascii=False)

    def _schema(self, size):
        def element():
            return f'  <xsd:element name="{self._words(2, "_")}" type="CT_{self._words(1)}" minOccurs="0"/>'

        opening = '<xsd:schema xmlns:xsd="http://www.w3.org/2001/XMLSchema">'
        return f"{opening}\n{self._lines(size, element)}</xsd:schema>\n"

    def _settings(self):
        def section(number):
            values = (f"  {self._words(2, '_')}{index}: {self._words(1)}\n" for index in range(9))
            return f"section{number}:\n{''.join(values)}"

        providers = (f"  service{number}:\n    api_key: {self._secret()}\n" for number in range(7))
        return f"providers:\n{''.join(providers)}{''.join(map(section, range(60)))}"

    def _job(self, number):
        return {
            "id": f"job{number}",
            "prompt": self._markdown(3000),
            "script": f"task{number}.py",
            "schedule": {"kind": "cron", "expr": "0 8 * * *"},
            "enabled": True,
            "last_run_at": iso(START),
            "last_status": "ok",
        }

    def _fill_executions(self):
        rows = [
            (self.chance.randbytes(16).hex(), f"job{n % 12}", iso(START + n), self._words(70))
            for n in range(1000)
        ]
        with closing(sqlite3.connect(self.folder / "cron/executions.db")) as database, database:
            database.execute("CREATE TABLE executions (id TEXT PRIMARY KEY, job_id, started_at, error)")
            database.executemany("INSERT INTO executions VALUES (?, ?, ?, ?)", rows)
