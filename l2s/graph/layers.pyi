from typing import final

@final
class States: ...

@final
class Layer: ...

@final
class Layers:
    def __new__(cls, history: int) -> Layers: ...
