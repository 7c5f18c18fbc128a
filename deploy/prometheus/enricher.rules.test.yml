# promtool test rules enricher.rules.test.yml
# In each case the instances named "bad" must raise the alert, and no other may. Time starts at 0.

rule_files:
  - enricher.rules.yml

evaluation_interval: 5m

tests:
  - name: a daemon that is down, but not one that restarts
    interval: 5m
    input_series:
      - { series: 'up{job="enricher", instance="bad"}', values: 1 0 0 0 }
      - { series: 'up{job="enricher", instance="restarted"}', values: 1 1 1 0 }
      - { series: 'up{job="node", instance="another job"}', values: 0 0 0 0 }
    alert_rule_test:
      - eval_time: 15m
        alertname: EnricherDown
        exp_alerts:
          - exp_labels: { severity: critical, job: enricher, instance: bad }
            exp_annotations: &down { summary: "The daemon does not answer, so the review page is down too." }

  - name: a daemon that is not scraped at all
    interval: 5m
    input_series:
      - { series: 'up{job="node"}', values: 1x3 }
    alert_rule_test:
      - eval_time: 15m
        alertname: EnricherDown
        exp_alerts:
          - exp_labels: { severity: critical, job: enricher }
            exp_annotations: *down

  - name: cycles that stopped, but not those that are rare by configuration
    interval: 5m
    input_series:
      - { series: 'enricher_last_good_cycle_timestamp_seconds{instance="bad"}', values: 0x36 }
      - { series: 'enricher_cycle_interval_seconds{instance="bad"}', values: 900x36 }
      - { series: 'enricher_last_good_cycle_timestamp_seconds{instance="working"}', values: 0+300x36 }
      - { series: 'enricher_cycle_interval_seconds{instance="working"}', values: 900x36 }
      - { series: 'enricher_last_good_cycle_timestamp_seconds{instance="daily"}', values: 0x36 }
      - { series: 'enricher_cycle_interval_seconds{instance="daily"}', values: 86400x36 }
    alert_rule_test:
      - { eval_time: 2h, alertname: EnricherStalled, exp_alerts: [] }
      - eval_time: 3h
        alertname: EnricherStalled
        exp_alerts:
          - exp_labels: { severity: critical, instance: bad }
            exp_annotations: { summary: "No cycle ends well, so new e-books get no proposals." }

  - name: a backlog that grows, but not one that shrinks or has just arrived
    interval: 5m
    input_series:
      - { series: 'enricher_backlog_books{instance="bad"}', values: 100+10x36 }
      - { series: 'enricher_backlog_books{instance="shrinking"}', values: 150000-1000x36 }
      - { series: 'enricher_backlog_books{instance="arrived"}', values: 0x26 3000x9 }
    alert_rule_test:
      - eval_time: 3h
        alertname: EnricherBacklogGrowing
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "220 or more books have awaited scoring for two hours, and their number grows." }

  - name: Solr that stays down, in one alert, and files in another
    interval: 5m
    input_series:
      - { series: 'enricher_catalogue_up{instance="bad", catalogue="solr"}', values: 0x4 }
      - { series: 'enricher_output_up{instance="bad", output="solr"}', values: 0x4 }
      - { series: 'enricher_catalogue_up{instance="bad output", catalogue="solr"}', values: 1x4 }
      - { series: 'enricher_output_up{instance="bad output", output="solr"}', values: 0x4 }
      - { series: 'enricher_catalogue_up{instance="restarted", catalogue="solr"}', values: 0 1 1 0 0 }
      - { series: 'enricher_catalogue_up{instance="bad files", catalogue="folder"}', values: 0x4 }
      - { series: 'enricher_output_up{instance="bad files", output="staging"}', values: 0x4 }
      - { series: 'enricher_output_up{instance="bad files", output="map"}', values: 1x4 }
    alert_rule_test:
      - eval_time: 20m
        alertname: EnricherSolrDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: &solr { summary: Solr cannot be read or written. }
          - exp_labels: { severity: warning, instance: bad output }
            exp_annotations: *solr
      - eval_time: 20m
        alertname: EnricherFilesFailing
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad files, catalogue: folder }
            exp_annotations: { summary: The folder files cannot be read. }
          - exp_labels: { severity: warning, instance: bad files, output: staging }
            exp_annotations: { summary: The staging files cannot be written. }

  - name: records set aside, for a day after each rise
    interval: 5m
    input_series:
      - { series: 'enricher_set_aside_records{instance="bad"}', values: 2x300 5x12 }
      - { series: 'enricher_set_aside_records{instance="clean"}', values: 0x313 }
    alert_rule_test:
      - eval_time: 1h
        alertname: EnricherRecordsSetAside
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "Records or files set aside since yesterday: 2." }
      - { eval_time: 25h, alertname: EnricherRecordsSetAside, exp_alerts: [] }
      - eval_time: 26h
        alertname: EnricherRecordsSetAside
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: "Records or files set aside since yesterday: 3." }

  - name: acceptance that falls, but not on a handful of decisions
    interval: 5m
    input_series:
      - { series: 'enricher_acceptance_ratio{instance="bad", target="subjects"}', values: 0.5x2100 }
      - { series: 'enricher_decisions{instance="bad", target="subjects", decision="accepted"}', values: 5000x99 5100x2000 }
      - { series: 'enricher_decisions{instance="bad", target="subjects", decision="rejected"}', values: 5000x99 5300x2000 }
      - { series: 'enricher_acceptance_ratio{instance="bad", target="classes"}', values: 0.5x2100 }
      - { series: 'enricher_decisions{instance="bad", target="classes", decision="accepted"}', values: 5000x99 5180x2000 }
      - { series: 'enricher_decisions{instance="bad", target="classes", decision="rejected"}', values: 5000x99 5220x2000 }
      - { series: 'enricher_acceptance_ratio{instance="quiet", target="subjects"}', values: 0.5x2100 }
      - { series: 'enricher_decisions{instance="quiet", target="subjects", decision="accepted"}', values: 5000x2100 }
      - { series: 'enricher_decisions{instance="quiet", target="subjects", decision="rejected"}', values: 5000x99 5020x2000 }
    alert_rule_test:
      - eval_time: 7d2h
        alertname: EnricherAcceptanceFalling
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, target: subjects }
            exp_annotations: { summary: Only 25% of last week's proposed subjects were accepted. }

  - name: a review backlog that grows for two weeks, but not one large package
    interval: 5m
    input_series:
      - { series: 'enricher_review_backlog_books{instance="bad"}', values: 100x999 2000x1999 5000x1100 }
      - { series: 'enricher_review_backlog_books{instance="one package"}', values: 100x2999 5000x1100 }
    alert_rule_test:
      - eval_time: 14d2h
        alertname: EnricherReviewBacklogGrowing
        exp_alerts:
          - exp_labels: { severity: info, instance: bad }
            exp_annotations: { summary: "5000 books await review, and their number has grown for two weeks running." }

  - name: a model older than 30 days
    interval: 5m
    input_series:
      - { series: 'enricher_model_trained_timestamp_seconds{instance="bad"}', values: -2600000x24 }
      - { series: 'enricher_model_trained_timestamp_seconds{instance="fresh"}', values: -2500000x24 }
    alert_rule_test:
      - eval_time: 2h
        alertname: EnricherModelOld
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad }
            exp_annotations: { summary: The daemon has no model from the last 30 days. }
