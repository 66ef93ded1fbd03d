from typing import Any, final

from l2s.learners.interface import Learner

@final
class ExternalLearner(Learner):
    def __new__(cls, head: Any, lessons: int = 0) -> ExternalLearner: ...
    @property
    def head(self) -> Any: ...
