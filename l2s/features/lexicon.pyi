from typing import final

@final
class Lexicon: ...
