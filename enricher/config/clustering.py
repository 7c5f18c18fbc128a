from enricher.config.section import Section


class ClusteringSettings(Section):
    pass
