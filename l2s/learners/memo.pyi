from typing import final

@final
class Memo:
    def __new__(cls, lanes: int, size: int) -> Memo: ...
