"""The catalogue that the configuration names."""

from collections.abc import Callable

from enricher.catalogue import Catalogue
from enricher.config.file import Config
from enricher.enrichment.pulse import Pulse
from enricher.errors import SetAside
from enricher.store.database import Store


def open_catalogue(
    config: Config,
    store: Store,
    pulse: Pulse | None = None,
    on_set_aside: Callable[[SetAside], None] = lambda record: None,
) -> Catalogue:
    """`on_set_aside` hears of the records in a folder's new files that are too damaged to have an id."""
    if config.catalogue == "solr":
        from enricher.solr.catalogue import SolrCatalogue

        return SolrCatalogue(config.solr, config.marc)
    from enricher.enrichment.folder import FolderCatalogue

    return FolderCatalogue(config, store, pulse or Pulse(), on_set_aside)
