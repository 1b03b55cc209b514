groups:
  - name: codemode
    rules:
      - alert: CodemodeDown
        expr: up{job="codemode"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: CodemodeServerFailing
        expr: min by (server) (codemode_server_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The server {{ $labels.server }} is failing. `codemode check` says why."

      # Agents make mistakes and repair them, so only a large share of many runs means trouble.
      - alert: CodemodeRunsFailing
        expr: |
          sum by (tenant) (rate(codemode_runs_total{status="failed"}[10m]))
            / sum by (tenant) (rate(codemode_runs_total[10m])) > 0.5
          and sum by (tenant) (increase(codemode_runs_total[10m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most runs of {{ $labels.tenant }} fail. `codemode audit` shows them."

      - alert: CodemodeRefusingRuns
        expr: sum by (tenant) (rate(codemode_run_errors_total{code="busy"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Runs of {{ $labels.tenant }} are refused as busy. Raise its limits, or the capacity."

      - alert: CodemodeMemoryNearCapacity
        expr: codemode_memory_used_bytes / codemode_memory_capacity_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Runs on {{ $labels.instance }} hold over 90% of capacity.memory."

      - alert: CodemodeStoreFailing
        expr: rate(codemode_history_write_errors_total[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its history. Check the disk or the database."

      - alert: CodemodeCostsMoreThanItSaves
        expr: |
          sum by (tenant) (increase(codemode_compared_tokens_total[6h]))
            > sum by (tenant) (increase(codemode_tokens_total{mode="tool_search"}[6h]))
          and sum by (tenant) (increase(codemode_runs_total[6h])) >= 100
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.tenant }} would spend fewer tokens with a client's own tool search."
