"""What the algorithms that read much of each item's graph share."""

from dataclasses import dataclass, field

from l2s._util.validation import require_number
from l2s.algorithms.base import Algorithm


@dataclass(frozen=True, kw_only=True)
class Caching(Algorithm):
    """Keeps what it has read in `epoch.cache`."""

    megabytes: float = field(default=1024, repr=False)
    """How much memory `fit` may spend on keeping that between epochs. It changes only the time taken."""

    def __post_init__(self) -> None:
        require_number("megabytes", self.megabytes, 0, 1e9)
