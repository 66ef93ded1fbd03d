from typing import final

@final
class Suspended: ...
