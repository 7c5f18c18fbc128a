from enricher.config.section import Section


class MarcSettings(Section):
    pass
