"""Progress bars and epoch summaries, on standard error."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any


class Progress:
    """Shown if `wanted` or, for None, if standard error is a terminal."""

    def __init__(self, wanted: bool | None) -> None:
        self.announces = wanted is not False and sys.stderr is not None
        self.shown = sys.stderr is not None and (sys.stderr.isatty() if wanted is None else wanted)

    def track[T](self, items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
        if not self.shown:
            return items
        from tqdm.auto import tqdm

        bar: Iterable[T] = tqdm(items, title, total, leave=False, unit=" items", delay=0.5, mininterval=0.25)
        return bar

    def announce(self, news: str) -> None:
        """Say what a log should hold too, unless progress was turned off."""
        if self.announces:
            print(news, file=sys.stderr, flush=True)

    def summarise(self, title: str, record: Mapping[str, Any]) -> None:
        if self.shown:
            dev = f"; dev {format_scores(record['dev'])}" if "dev" in record else ""
            print(f"{title}: training loss {record['loss']:.4f}{dev}", file=sys.stderr, flush=True)


def format_scores(scores: Mapping[str, Any]) -> str:
    """The scores that are single numbers, on one line."""
    return ", ".join(f"{name} {value:.4f}" for name, value in scores.items() if isinstance(value, float))
