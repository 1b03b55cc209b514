# Each alert is silent at first, and then fires for the one series that calls for it.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="codemode", instance="a"}', values: 1 0x10}
      - {series: 'up{job="codemode", instance="b"}', values: 1 0 1x9}
    alert_rule_test:
      - {alertname: CodemodeDown, eval_time: 2m}
      - alertname: CodemodeDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: codemode, instance: a}
            exp_annotations: {summary: "a does not answer scrapes."}

  - interval: 1m
    input_series:
      - {series: 'codemode_server_up{tenant="a", server="git"}', values: 0x10}
      - {series: 'codemode_server_up{tenant="b", server="git"}', values: 1x10}
      - {series: 'codemode_server_up{tenant="a", server="files"}', values: 1x10}
    alert_rule_test:
      - {alertname: CodemodeServerFailing, eval_time: 4m}
      - alertname: CodemodeServerFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, server: git}
            exp_annotations: {summary: "The server git is failing. `codemode check` says why."}

  - interval: 1m
    input_series:
      - {series: 'codemode_runs_total{tenant="a", status="failed"}', values: 0+9x30}
      - {series: 'codemode_runs_total{tenant="a", status="done"}', values: 0+1x30}
      - {series: 'codemode_runs_total{tenant="quiet", status="failed"}', values: 0+1x30}
      - {series: 'codemode_runs_total{tenant="well", status="failed"}', values: 0+9x30}
      - {series: 'codemode_runs_total{tenant="well", status="done"}', values: 0+90x30}
    alert_rule_test:
      - {alertname: CodemodeRunsFailing, eval_time: 9m}
      - alertname: CodemodeRunsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: a}
            exp_annotations: {summary: "Most runs of a fail. `codemode audit` shows them."}

  - interval: 1m
    input_series:
      - {series: 'codemode_run_errors_total{tenant="a", code="busy"}', values: 0+1x20}
      - {series: 'codemode_run_errors_total{tenant="b", code="syntax"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: CodemodeRefusingRuns, eval_time: 9m}
      - alertname: CodemodeRefusingRuns
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: a}
            exp_annotations: {summary: "Runs of a are refused as busy. Raise its limits, or the capacity."}

  - interval: 1m
    input_series:
      - {series: 'codemode_memory_used_bytes{instance="a"}', values: 95x20}
      - {series: 'codemode_memory_capacity_bytes{instance="a"}', values: 100x20}
      - {series: 'codemode_memory_used_bytes{instance="b"}', values: 80x20}
      - {series: 'codemode_memory_capacity_bytes{instance="b"}', values: 100x20}
    alert_rule_test:
      - {alertname: CodemodeMemoryNearCapacity, eval_time: 9m}
      - alertname: CodemodeMemoryNearCapacity
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Runs on a hold over 90% of capacity.memory."}

  - interval: 1m
    input_series:
      - {series: 'codemode_history_write_errors_total{instance="a"}', values: 0+60x10}
      - {series: 'codemode_history_write_errors_total{instance="b"}', values: 0 1x9}
    alert_rule_test:
      - {alertname: CodemodeStoreFailing, eval_time: 4m}
      - alertname: CodemodeStoreFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot write its history. Check the disk or the database."}

  - interval: 1m
    input_series:
      - {series: 'codemode_compared_tokens_total{tenant="a"}', values: 0+900x120}
      - {series: 'codemode_tokens_total{tenant="a", mode="tool_search"}', values: 0+500x120}
      - {series: 'codemode_runs_total{tenant="a"}', values: 0+10x120}
      - {series: 'codemode_compared_tokens_total{tenant="b"}', values: 0+500x120}
      - {series: 'codemode_tokens_total{tenant="b", mode="tool_search"}', values: 0+900x120}
      - {series: 'codemode_runs_total{tenant="b"}', values: 0+10x120}
    alert_rule_test:
      - {alertname: CodemodeCostsMoreThanItSaves, eval_time: 30m}
      - alertname: CodemodeCostsMoreThanItSaves
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: info, tenant: a}
            exp_annotations: {summary: "a would spend fewer tokens with a client's own tool search."}
