apiVersion: 1
providers:
  - name: codemode
    folder: codemode
    type: file
    options:
      path: /etc/grafana/dashboards
