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
    note: The attachments and a large log go from server to server, not through the context.
    execute: |
      const id = 731, dir = "tickets/731";
      const [ticket, comments, attachments, logs] = await Promise.all([
        ticket_mcp.get_ticket({id}), ticket_mcp.get_comments({id}),
        ticket_mcp.list_attachments({id}), samba_mcp.list_files({path: "logs/731"}),
      ]);
      await filesystem_mcp.create_directory({path: dir});
      const save = async (name, text) =>
        filesystem_mcp.write_file({path: `${dir}/${name}`, content: await text});
      const saved = await Promise.all([
        save("ticket.json", JSON.stringify({ticket, comments})),
        ...attachments.map(({name}) => save(name, ticket_mcp.download_attachment.text({id, name}))),
        ...logs.map(({path}) => save(path.split("/").pop(), samba_mcp.download_file.text({path}))),
      ]);
      await git_mcp.stage_files({paths: [dir]});
      await git_mcp.commit({message: "731: gather the ticket"});
      return [ticket.title, ...saved.map(f => `${f.path} (${f.size} bytes)`)].join("\n");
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
