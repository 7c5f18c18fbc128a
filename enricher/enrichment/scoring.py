"""The model, with the settings that shape its lists."""

from collections.abc import Sequence

from enricher.book import Book, Target
from enricher.config.file import Config
from enricher.errors import ConfigError
from enricher.model.model import Model
from enricher.store.fingerprints import settings_fingerprint
from enricher.suggestions import Proposals


class Scoring:
    def __init__(self, model: Model, config: Config) -> None:
        self.model = model
        self.scorer = config.daemon.scorer or model.default_scorer
        if self.scorer not in model.scorers:
            raise ConfigError(
                f"daemon.scorer: the model {model.version} has no scorer {self.scorer}. "
                f"It has: {', '.join(model.scorers)}"
            )
        self._cuts = config.cuts()
        self._barred = config.barred(model.vocabularies)
        barred = {target: sorted(positions) for target, positions in self._barred.items()}
        self.hash = settings_fingerprint(model.version, self.scorer, self._cuts, barred)

    def propose(self, books: Sequence[Book]) -> list[dict[Target, Proposals]]:
        """Only for the targets that a book lacks."""
        found = self.model.propose(books, self._cuts, self.scorer, self._barred) if books else []
        return [
            {target: own for target, own in lists.items() if not book.gold(target)}
            for book, lists in zip(books, found, strict=True)
        ]

    def warm_up(self) -> None:
        """Load, or compile, the kernels that only a book's page needs, before a cataloguer has to wait for that."""
        self.model.explain(Book("", title="a"), dict.fromkeys(self.model.vocabularies, (0,)), self.scorer)
