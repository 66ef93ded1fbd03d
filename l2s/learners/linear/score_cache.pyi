from typing import final

@final
class ScoreCache:
    def __new__(cls, lanes: int, size: int) -> ScoreCache: ...
