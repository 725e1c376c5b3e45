"""The rhythm of one clock: whether it beats regularly, and how long a silence is too long."""

from dataclasses import dataclass, field, replace
from statistics import median_low
from typing import Self

from knowngood.model.address import Address
from knowngood.model.records import Record

_HOUR, _DAY = 3600.0, 86_400.0
_SAMPLES_KEPT, _SAMPLES_NEEDED = 16, 6
_PAUSES_KEPT, _PAUSE_MEMORY = 4, 15 * _DAY
# No daily habit lasts this long without a break.
_PROOF = 26 * _HOUR
# Times are rounded to the second, and a busy machine is late.
_JITTER = 2.0


@dataclass(frozen=True)
class Rhythm(Record):
    path: str
    key: str
    local: bool
    # When it last beat, and when a run saw that.
    beat: float
    seen: float
    # For the latest beats: the time since the beat seen before, and the oldest that a run found the clock.
    samples: list[list[float]] = field(default_factory=list)
    # The latest silences that ended: when, and after how long.
    pauses: list[list[float]] = field(default_factory=list)
    # For how long it has beaten since the last of them.
    steady: float = 0.0
    # Whether it has kept going day and night.
    proven: bool = False

    @property
    def address(self) -> str:
        """As it may be shown anywhere: the keys of a `local` file stay on the machine."""
        return str(Address.of(self.path, "" if self.local else self.key))

    @property
    def is_regular(self) -> bool:
        if len(self.samples) < _SAMPLES_NEEDED:
            return False
        if self.proven:
            return self._is_even
        takes_breaks = len(self.pauses) > 1 or any(length >= _HOUR for _, length in self.pauses)
        return self._is_punctual and not takes_breaks

    @property
    def period(self) -> float:
        """A clock that every run finds fresh beats faster than the runs come."""
        oldest, usual = max(age for _, age in self.samples), median_low(self._gaps)
        return max(oldest, 1.0) if oldest < usual / 2 else usual

    @property
    def limit(self) -> float:
        """The longest silence that means nothing. One pause was an outage, but two are a habit."""
        habit = sorted(length for _, length in self.pauses)[-2:-1]
        return max(3 * self.period, 1.5 * max(self._gaps + habit)) + _JITTER

    def with_sample(self, gap: float, age: float) -> Self:
        samples = [*self.samples, [round(gap, 1), round(age, 1)]][-_SAMPLES_KEPT:]
        longest = 4 * median_low(each for each, _ in samples) + _JITTER
        ended = [[self.seen, each] for each, _ in samples if each > longest and len(samples) > 3]
        remembered = [pause for pause in self.pauses if pause[0] > self.seen - _PAUSE_MEMORY]
        pauses = [*remembered, *ended][-_PAUSES_KEPT:]
        if not ended:
            grown = replace(self, samples=samples, pauses=pauses, steady=self.steady + gap)
            return replace(grown, proven=self.proven or (grown.steady >= _PROOF and grown._is_even))
        # Two pauses in a row are a slower rhythm, which is learned afresh.
        samples = [sample for sample in samples if sample[0] <= longest and self.steady]
        proven = self.proven and len(pauses) < _PAUSES_KEPT
        return replace(self, samples=samples, pauses=pauses, steady=0.0, proven=proven)

    @property
    def _gaps(self) -> list[float]:
        return [gap for gap, _ in self.samples]

    @property
    def _is_punctual(self) -> bool:
        usual = median_low(self._gaps)
        on_time = sum(abs(gap - usual) <= 0.15 * usual + _JITTER for gap in self._gaps)
        return on_time >= 0.75 * len(self.samples)

    @property
    def _is_even(self) -> bool:
        """Runs that come a little slower than the beat see one beat or two between them."""
        gaps = self._gaps
        return self._is_punctual or (len(gaps) == _SAMPLES_KEPT and max(gaps) <= 2.2 * min(gaps))
