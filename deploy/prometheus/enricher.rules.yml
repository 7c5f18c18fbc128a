# docs/runbook.md has an entry for each alert.

groups:
  - name: enricher
    rules:
      - alert: EnricherDown
        expr: up{job="enricher"} == 0 or absent(up{job="enricher"})
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The daemon does not answer, so the review page is down too.

      - alert: EnricherStalled
        expr: time() - enricher_last_good_cycle_timestamp_seconds > 2 * enricher_cycle_interval_seconds + 3600
        for: 1h
        labels:
          severity: critical
        annotations:
          summary: No cycle ends well, so new e-books get no proposals.

      - alert: EnricherBacklogGrowing
        # A large package that is being worked off is no fault.
        expr: min_over_time(enricher_backlog_books[2h]) > 0 and enricher_backlog_books > enricher_backlog_books offset 2h
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} or more books have awaited scoring for two hours, and their number grows."

      - alert: EnricherSolrDown
        expr: min by (job, instance) (enricher_catalogue_up{catalogue="solr"} or enricher_output_up{output="solr"}) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Solr cannot be read or written.

      - alert: EnricherFilesFailing
        expr: enricher_catalogue_up{catalogue!="solr"} == 0 or enricher_output_up{output!="solr"} == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The {{ or $labels.output $labels.catalogue }} files cannot be {{ if $labels.output }}written{{ else }}read{{ end }}."

      - alert: EnricherRecordsSetAside
        # For a day after each rise: a record that nobody can mend must not keep the alert on.
        expr: enricher_set_aside_records - (enricher_set_aside_records offset 1d or 0 * enricher_set_aside_records) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Records or files set aside since yesterday: {{ $value }}."

      - record: enricher:decisions:new7d
        expr: enricher_decisions - enricher_decisions offset 7d

      - alert: EnricherAcceptanceFalling
        expr: |
          sum without (decision) (enricher:decisions:new7d{decision="accepted"})
            / (sum without (decision) (enricher:decisions:new7d) >= 200)
            < 0.75 * enricher_acceptance_ratio offset 7d
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of last week's proposed {{ $labels.target }} were accepted."

      - alert: EnricherReviewBacklogGrowing
        expr: |
          enricher_review_backlog_books > enricher_review_backlog_books offset 7d
            and enricher_review_backlog_books offset 7d > enricher_review_backlog_books offset 14d
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "{{ $value }} books await review, and their number has grown for two weeks running."

      - alert: EnricherModelOld
        expr: time() - enricher_model_trained_timestamp_seconds > 30 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The daemon has no model from the last 30 days.
