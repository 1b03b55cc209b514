# What the scripted agent does. A step fails the demo unless its answer holds `expect`.
request: &request Fix bug 731 in two-server, current branch, run build two_jar_java17

steps:
  - title: Search with the user's own words
    note: The agent has two tools, search and execute. Skills are ranked beside tools.
    search: {query: *request}
    expect: bugfix-process
    lines: 4

  - title: Open the skill
    note: One answer holds the procedure and the signature of each tool that it names.
    search: {skill: bugfix-process}
    expect: trigger_build
    lines: 11

  - title: Gather the ticket
    note: A saved script moves the attachments and a large log from server to server, not through the context.
    execute: |
      return team.gather_ticket({id: 731});
    expect: tickets/731/server.log

  - title: Fix it, and meet the gate
    note: The skill says to read the diff before a push. This agent forgets, and a gate stops it.
    execute: |
      const {task} = await codex_mcp.start_task({prompt: "Fix the bug in tickets/731/"});
      await codex_mcp.wait_task({task});
      const {files} = await codex_mcp.get_task_result({task});
      await git_mcp.stage_files({paths: files});
      await git_mcp.commit({message: "731: treat a missing session as expired"});
      return git_mcp.push();
    refused: true
    expect: diff_not_reviewed

  - title: Take the way out
    note: The refusal said what to call first, and that the commit was already made.
    execute: |
      return git_mcp.show_commit_diff();
    expect: session.isExpired()
    differs: true

  - title: Push, build, and write the report
    note: The script polls the build and picks the ending, with no model turn in between.
    execute: |
      const job = "two_jar_java17", {branch} = await git_mcp.current_branch();
      const {commit} = await git_mcp.push();
      const {build} = await jenkins_mcp.trigger_build({job, branch});
      let result;
      while ((result = await jenkins_mcp.get_build_status({job, build})).status === "RUNNING")
        await new Promise(done => setTimeout(done, 50));
      const [status, name] = result.status === "SUCCESS"
        ? ["Resolve", "result.fixed.md"] : ["In Progress", "result.in-progress.md"];
      await ticket_mcp.update_status({id: 731, status});
      const {summary} = await codex_mcp.get_task_result({task: "task-1"});
      const path = `tickets/731/${name}`;
      await filesystem_mcp.write_file({path, content: `# Bug 731: ${status}\n${summary}\n` +
        `Commit ${commit} on ${branch}. ${job} #${build}: ${result.status}. ${result.summary}.\n`});
      await git_mcp.stage_files({paths: [path]});
      await git_mcp.commit({message: "731: report"});
      return git_mcp.show_commit_diff(); // the next push needs its own reading
    expect: $REPORT

  - title: Push the report, and quote it
    execute: |
      await git_mcp.push();
      return filesystem_mcp.read_file({path: "tickets/731/$REPORT"});
    expect: "Bug 731: $STATUS"
    differs: true
