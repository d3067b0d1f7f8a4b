"""Tells when a live camera has seen something that is worth a recount."""

from dataclasses import dataclass, field

from recognition.cycles.decoder import decode
from recognition.cycles.rules import Rules
from recognition.signals import Signals

# Enough of the past to find the dumps of the last half minute as a full recount would.
CONTEXT_S, RECENT_S = 240, 30
SAME_EVENT_S = 4


@dataclass
class News:
    """One track's. A dump that is missed here is only shown later, at the next regular recount."""

    recent: Signals = field(default_factory=Signals)
    told: list[float] = field(default_factory=list)

    def is_in(self, signals: Signals, rules: Rules) -> bool:
        """Whether these samples bring a cycle to light, or take one back."""
        now = float(signals.time[-1])
        self.recent = Signals.join([self.recent.between(now - CONTEXT_S, now), signals])
        work = decode(self.recent, now - RECENT_S, now + 1, rules)
        before, self.told = self.told, [c.dump_s for c in work.cycles] + [span.end_s for span in work.abnormal]
        edge = now - RECENT_S + SAME_EVENT_S
        return _lacks(before, self.told, edge) or _lacks(self.told, before, edge)


def _lacks(known: list[float], events: list[float], since: float) -> bool:
    return any(at > since and all(abs(at - other) > SAME_EVENT_S for other in known) for at in events)
