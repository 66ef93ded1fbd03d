from typing import final

@final
class IntMap: ...
