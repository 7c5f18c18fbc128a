from enricher.config.section import Section


class ReviewSettings(Section):
    pass


class ExportSettings(Section):
    pass


class ApiSettings(Section):
    pass
