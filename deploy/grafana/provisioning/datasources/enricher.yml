# Leave this file out where Grafana knows the Prometheus server already: the dashboard can use any.
apiVersion: 1

datasources:
  - name: Prometheus for enricher
    uid: enricher-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
