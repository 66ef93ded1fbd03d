from typing import Any, final

from l2s.learners.interface import Learner

@final
class ExternalLearner(Learner):
    def __new__(cls, layer: Any, lessons: int = 0) -> ExternalLearner: ...
    @property
    def layer(self) -> Any: ...
