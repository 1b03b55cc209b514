# codemode with Prometheus and Grafana, published on loopback only:
#   GRAFANA_PASSWORD=... docker compose -f deploy/compose.yaml up --build
name: codemode

services:
  codemode:
    build: ..
    command: [serve, --http, ":8080"]
    environment:
      CODEMODE_CONFIG: /etc/codemode/codemode.yaml
      CODEMODE_DATA_DIR: /data
    volumes:
      - ./codemode.yaml:/etc/codemode/codemode.yaml:ro
      - codemode:/data
    ports: ["127.0.0.1:8080:8080"]
    stop_grace_period: 40s # runs get 25 s to end, and the default would kill them after 10
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana's admin}
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  codemode:
  prometheus:
  grafana:
