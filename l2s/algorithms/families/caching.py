"""What the algorithms that read much of each item's graph share."""

from dataclasses import dataclass, field

from l2s._util.validation import require_number
from l2s.algorithms.base import Algorithm


@dataclass(frozen=True, kw_only=True)
class Caching(Algorithm):
    """Reads the losses of actions that it does not take, and keeps what it has read in `epoch.cache`."""

    megabytes: float = field(default=1024, repr=False)
    """How much memory `fit` may spend on keeping that between epochs. It changes only the time taken."""

    @property
    def obeys_loss(self) -> bool:
        return True

    def __post_init__(self) -> None:
        require_number("megabytes", self.megabytes, 0, 1e9)
