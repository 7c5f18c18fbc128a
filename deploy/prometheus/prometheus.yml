# Add these two entries to the server's prometheus.yml. The alerts expect the job's name.

rule_files:
  - enricher.rules.yml

scrape_configs:
  - job_name: enricher
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9787"]
