from typing import final

from typing_extensions import disjoint_base

@disjoint_base
class Scoring: ...

@final
class ThinnedScoring(Scoring): ...

@final
class AveragedScoring(Scoring): ...
