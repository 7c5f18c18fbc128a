from enricher.config.section import Section


class TrainingSettings(Section):
    pass
