"""When file events become a run: soon for news, and within a CPU budget for churn. Times are in seconds."""

from collections import deque

# A burst of writes is over after this much quiet, and is not waited out for longer than the second figure.
QUIET = 0.4
LONGEST_BURST = 2.0

# Paths that last brought nothing meaningful are looked at with this share of a core, and no more often.
CHURN_SHARE = 0.006
SHORTEST_REST = 3.0
# A path that has been still for this long is news again.
CHURN_MEMORY = 300.0

# All runs together get this share of a core, and may save up so many CPU seconds of it for a busy spell.
TOTAL_SHARE = 0.015
SAVINGS = 5.0

# However dear a run is, a write waits no longer than this.
LONGEST_REST = 60.0


class Pace:
    def __init__(self, now: float) -> None:
        # The first and last write of each path that is news.
        self._news: dict[str, tuple[float, float]] = {}
        self._written: set[str] = set()
        self._first_write = now
        # When a run last found nothing meaningful in each.
        self._churning: dict[str, float] = {}
        # The least of the last few counts, since first runs pay for imports and timed ones for mirrors.
        self._idle_costs = deque([0.0] * 3, maxlen=3)
        self._credit = SAVINGS
        self._last_run = now

    def written(self, path: str, now: float) -> None:
        if not self._written:
            self._first_write = now
        self._written.add(path)
        if path not in self._churning or now - self._churning[path] > CHURN_MEMORY:
            self._news[path] = (self._news.get(path, (now, now))[0], now)

    def removed(self, path: str, now: float) -> None:
        """Notes that a path is gone.

        A path that came and went between two runs is a draft or a lock, and no reason to hurry.
        """
        if self._news.pop(path, None) is None:
            self.written(path, now)

    @property
    def waiting(self) -> bool:
        return bool(self._written)

    def due(self) -> float | None:
        """When to run, or None if nothing was written."""
        if not self._written:
            return None
        if self._news:
            wanted = self._end_of_burst()
        else:
            rest = min(self._idle_costs) / CHURN_SHARE
            wanted = max(
                self._first_write + QUIET, self._last_run + min(max(rest, SHORTEST_REST), LONGEST_REST)
            )
        return max(wanted, self._last_run - self._credit / TOTAL_SHARE)

    def ran(self, now: float, cost: float, *, recorded: bool) -> None:
        """Records that a run has dealt with all writes so far, for `cost` seconds of CPU."""
        earned = min(self._credit + (now - self._last_run) * TOTAL_SHARE, SAVINGS)
        self._credit = max(earned - cost, -LONGEST_REST * TOTAL_SHARE)
        self._last_run = now
        self._churning = {path: when for path, when in self._churning.items() if now - when < CHURN_MEMORY}
        if not recorded:
            self._idle_costs.append(cost)
            self._churning.update(dict.fromkeys(self._written, now))
        self._news, self._written = {}, set()

    def _end_of_burst(self) -> float:
        first = next(iter(self._news.values()))[0]
        last = max(last for _, last in self._news.values())
        return min(last + QUIET, first + LONGEST_BURST)
