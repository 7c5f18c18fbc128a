from enricher.config.section import Section


class FolderSettings(Section):
    pass


class DaemonSettings(Section):
    pass


class StagingSettings(Section):
    pass


class MetricsSettings(Section):
    pass
