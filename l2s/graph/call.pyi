from typing import final

from l2s.learners.interface import Query

@final
class Call(Query): ...
