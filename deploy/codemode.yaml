# The configuration that compose.yaml gives codemode. The image holds only the binary, so list servers
# that have a URL or an OpenAPI document.
mcpServers: {}

# A container listens beyond loopback, so every agent needs a key:
#   docker compose exec codemode /codemode keys create --tenant team
tenants:
  team:
    tools: ["*"]

http:
  metrics: ":9464" # needs no key, so compose.yaml does not publish it
logFormat: json
