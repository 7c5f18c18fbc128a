from enricher.config.section import Section


class SolrSettings(Section):
    pass
