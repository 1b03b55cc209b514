# The demo's six simulated servers, its saved script, its skills and its gate:
#
#   codemode check --config examples/codemode.yaml
#   codemode serve --config examples/codemode.yaml
#
# The servers keep their state in codemode/demo, in your cache folder. `codemode demo reset`
# takes it back to the beginning. ${CODEMODE_EXECUTABLE} is the running codemode.
mcpServers:
  ticket_mcp:
    description: Issue tracker
    command: ${CODEMODE_EXECUTABLE}
    args: [demo, server, ticket_mcp]
  samba_mcp:
    description: Network file share
    command: ${CODEMODE_EXECUTABLE}
    args: [demo, server, samba_mcp]
  filesystem_mcp:
    description: Working folder of two-server
    command: ${CODEMODE_EXECUTABLE}
    args: [demo, server, filesystem_mcp]
  git_mcp:
    description: Git repository two-server
    command: ${CODEMODE_EXECUTABLE}
    args: [demo, server, git_mcp]
  codex_mcp:
    description: Coding agent
    command: ${CODEMODE_EXECUTABLE}
    args: [demo, server, codex_mcp]
  jenkins_mcp:
    description: CI builds
    command: ${CODEMODE_EXECUTABLE}
    args: [demo, server, jenkins_mcp]
  team:
    description: The team's saved scripts
    scripts: ./scripts

skills: [./skills]

# The skill tells the agent the rule, and the gate holds it to it.
gates:
  - tools: [git_mcp/push]
    after: [git_mcp/show_commit_diff]
    action: deny
    code: diff_not_reviewed
    reason: Nothing is pushed before its diff has been read.
    skill: repository
