global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: codemode
    static_configs:
      - targets: ["codemode:9464"] # http.metrics in codemode.yaml
