"""The settings of the linear learner."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Literal

from l2s._util.validation import require_choice, require_number
from l2s.learners.backbone import Backbone, Settings, is_regressor
from l2s.learners.linear.learner import LinearLearner
from l2s.learners.linear.serialize import restored
from l2s.learners.linear.weights import Weights


@dataclass(frozen=True)
class Linear(Settings):
    """An online linear learner with adaptive (AdaGrad) and averaged updates."""

    loss: Literal["duel", "regression"] = "duel"
    """"duel" seeks the action of least expected cost; "regression" estimates each action's cost."""

    rate: float = 1.2
    """The size of a step, before it is shared among the decision's features."""

    margin: float = 3.0
    """How far the duel pushes a cheaper action's score above a dearer one's."""

    damping: float = 0.02
    """Added to each weight's sum of squared gradients, so that a faint gradient makes a short first step."""

    dropout: float = 0.0
    """The share of features left out of each update, so that the model learns not to lean on any one."""

    admission: float = 1.0
    """The chance that an update gives an unseen feature a row. A low one keeps most one-off features out."""

    l1: float = 0.0
    l2: float = 0.0
    """Training minimises its loss, summed over the data, plus l1 |w| + l2 w² for each weight."""

    is_portable: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_number("admission", self.admission, 0.001, 1)
        require_number("l1", self.l1, 0, 1e6)
        require_number("l2", self.l2, 0, 1e6)
        require_number("dropout", self.dropout, 0, 0.9)
        require_choice("loss", self.loss, ("duel", "regression"))
        require_number("rate", self.rate, 1e-6, 1e3)
        require_number("margin", self.margin, 0, 10)
        require_number("damping", self.damping, 1e-12, 1e6)

    def __repr__(self) -> str:
        shown = {name: value for name, value in asdict(self).items() if value or name not in ("l1", "l2")}
        return f"Linear({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    @property
    def mixes(self) -> bool:
        return not (self.l1 or self.l2)

    def plain(self) -> dict[str, Any]:
        return asdict(self)

    def start(self, setup: Any, seed: int, state: Any = None) -> Backbone:
        return Separate(self)

    def for_regressors(self) -> Linear:
        """The same with short steps, since least squares overshoots easily."""
        return replace(self, rate=0.15, damping=1, dropout=0)

    def build(self, state: dict[str, Any] | None = None) -> LinearLearner:
        """A new learner, or the one whose `state` this is."""
        if state is None:
            return LinearLearner(self, Weights())
        return LinearLearner(self, restored(state["weights"]), state["unit"])


class Separate(Backbone):
    """Linear learners, which have only their settings in common."""

    def __init__(self, settings: Linear) -> None:
        self._settings = settings

    def learner(self, name: Any, state: dict[str, Any] | None = None) -> LinearLearner:
        return (self._settings.for_regressors() if is_regressor(name) else self._settings).build(state)
