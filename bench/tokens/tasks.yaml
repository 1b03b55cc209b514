# The built-in tasks. docs/token-benchmarks.md describes the format, which is also that of --tasks.
tasks:
  - name: one small call
    prompt: What is the status of ticket 731?
    answer: Ticket 731 is Open.
    skill: tickets
    find:
      - {query: get ticket status, retry: read a ticket by its number, tools: [ticket_mcp/get_ticket]}
    turns:
      - - {call: ticket_mcp/get_ticket, args: {id: 731}}
    scripts:
      - "return ticket_mcp.get_ticket({id: 731})"
    sees: [Open]

  - name: one small write
    prompt: Close ticket 722 as a duplicate of 727.
    answer: Ticket 722 is closed as a duplicate of 727.
    skill: tickets
    find:
      - {query: close ticket, retry: set ticket status, tools: [ticket_mcp/update_status]}
    turns:
      - - {call: ticket_mcp/update_status, args: {id: 722, status: Closed, comment: Duplicate of 727.}}
    scripts:
      - 'return ticket_mcp.update_status({id: 722, status: "Closed", comment: "Duplicate of 727."})'
    state: ["ticket 722: Closed, 1 comments"]

  - name: read a whole file
    prompt: Summarise releases/2.4/notes.md on the share.
    answer: 2.4 adds session expiry, paged orders and background reports, and needs Java 17. Set session.timeout first.
    skill: file-share
    find:
      - {query: read file from share, retry: download file from network share, tools: [samba_mcp/download_file]}
    turns:
      - - {call: samba_mcp/download_file, args: {path: releases/2.4/notes.md}}
    scripts:
      - 'return samba_mcp.download_file({path: "releases/2.4/notes.md"})'
    sees: [Sessions expire after 30 minutes, it takes no lock]

  - name: chain
    prompt: Reopen ticket 721, and note on it the e-mail address of the customer of order 1042.
    answer: Ticket 721 is open again, with the customer's address in a comment.
    find:
      - {query: get order and its customer, retry: look up order; look up customer, tools: [orders_mcp/get_order, orders_mcp/get_customer]}
      - {query: reopen ticket with a comment, retry: set ticket status, tools: [ticket_mcp/update_status]}
    turns:
      - - {call: orders_mcp/get_order, args: {id: 1042}, as: order}
      - - {call: orders_mcp/get_customer, args: {id: "{{order.customer}}"}, as: customer}
      - - {call: ticket_mcp/update_status, args: {id: 721, status: Open, comment: "Contact: {{customer.email}}"}}
    reads: [orders_mcp/get_order, orders_mcp/get_customer]
    scripts:
      - |
        const order = await orders_mcp.get_order({id: 1042});
        const {email} = await orders_mcp.get_customer({id: order.customer});
        return ticket_mcp.update_status({id: 721, status: "Open", comment: `Contact: ${email}`});
    state: ["ticket 721: Open, 1 comments"]

  - name: fan-out
    prompt: Which of the tickets 720 to 735 are open with high priority?
    answer: Tickets 723, 731 and 735.
    skill: tickets
    find:
      - {query: get ticket, retry: read a ticket by its number, tools: [ticket_mcp/get_ticket]}
    turns:
      - - {call: ticket_mcp/get_ticket, args: {id: 720}}
        - {call: ticket_mcp/get_ticket, args: {id: 721}}
        - {call: ticket_mcp/get_ticket, args: {id: 722}}
        - {call: ticket_mcp/get_ticket, args: {id: 723}}
        - {call: ticket_mcp/get_ticket, args: {id: 724}}
        - {call: ticket_mcp/get_ticket, args: {id: 725}}
        - {call: ticket_mcp/get_ticket, args: {id: 726}}
        - {call: ticket_mcp/get_ticket, args: {id: 727}}
        - {call: ticket_mcp/get_ticket, args: {id: 728}}
        - {call: ticket_mcp/get_ticket, args: {id: 729}}
        - {call: ticket_mcp/get_ticket, args: {id: 730}}
        - {call: ticket_mcp/get_ticket, args: {id: 731}}
        - {call: ticket_mcp/get_ticket, args: {id: 732}}
        - {call: ticket_mcp/get_ticket, args: {id: 733}}
        - {call: ticket_mcp/get_ticket, args: {id: 734}}
        - {call: ticket_mcp/get_ticket, args: {id: 735}}
    reads: [ticket_mcp/get_ticket]
    scripts:
      - |
        const all = await Promise.all(Array.from({length: 16}, (_, i) => ticket_mcp.get_ticket({id: 720 + i})));
        return all.filter(t => t.status === "Open" && t.priority === "high").map(({id, title}) => ({id, title}));
    sees: ['"id":723', '"id":731', '"id":735']

  - name: filter a large list
    prompt: Write the numbers of the disputed orders to disputed.txt, one a line.
    answer: I wrote the three disputed orders to disputed.txt.
    find:
      - {query: list orders, retry: all customer orders of the shop, tools: [orders_mcp/list_orders]}
      - {query: write file, retry: write text file in working folder, tools: [filesystem_mcp/write_file]}
    turns:
      - - {call: orders_mcp/list_orders}
      - - {call: filesystem_mcp/write_file, args: {path: disputed.txt, content: "1067\n1164\n1261"}}
    reads: [orders_mcp/list_orders]
    scripts:
      - |
        const ids = (await orders_mcp.list_orders()).filter(o => o.status === "disputed").map(o => o.id);
        await filesystem_mcp.write_file({path: "disputed.txt", content: ids.join("\n")});
        return ids;
    sees: ["1067", "1164", "1261"]
    state: ["work disputed.txt: 14 bytes"]

  - name: search a large log
    prompt: Which requests failed, according to logs/731/server.log on the share?
    answer: Requests 4170, 4340 and 4510, each with a NullPointerException in SessionCache.touch.
    skill: file-share
    find:
      - {query: read log file from share, retry: download file from network share, tools: [samba_mcp/download_file]}
    turns:
      - - {call: samba_mcp/download_file, args: {path: logs/731/server.log}}
    scripts:
      - |
        const log = await samba_mcp.download_file.text({path: "logs/731/server.log"});
        return log.split("\n").filter(line => /error|warn|fail/i.test(line)).join("\n");
    sees: [ERROR req-4170, ERROR req-4340, ERROR req-4510]

  - name: move a file
    prompt: Copy releases/2.4/notes.md from the share to docs/2.4.md in the working folder.
    answer: The release notes are now in docs/2.4.md.
    skill: file-share
    find:
      - {query: download file from share, retry: network share file, tools: [samba_mcp/download_file]}
      - {query: write file, retry: write text file in working folder, tools: [filesystem_mcp/write_file]}
    turns:
      - - {call: samba_mcp/download_file, args: {path: releases/2.4/notes.md}, as: notes}
      - - {call: filesystem_mcp/write_file, args: {path: docs/2.4.md, content: "{{notes}}"}}
    scripts:
      - |
        const content = await samba_mcp.download_file.text({path: "releases/2.4/notes.md"});
        return filesystem_mcp.write_file({path: "docs/2.4.md", content});
    state: [work docs/2.4.md]

  - name: poll a job
    prompt: Run the build two_jar_java17 on main, and tell me how it ends.
    answer: Build 118 of two_jar_java17 passed.
    skill: builds
    find:
      - query: run build and get its status
        retry: trigger Jenkins build; Jenkins build status
        tools: [jenkins_mcp/trigger_build, jenkins_mcp/get_build_status]
    turns:
      - - {call: jenkins_mcp/trigger_build, args: {job: two_jar_java17, branch: main}, as: started}
      - - {call: jenkins_mcp/get_build_status, args: {job: two_jar_java17, build: "{{started.build}}"}, until: SUCCESS}
    reads: [jenkins_mcp/trigger_build, jenkins_mcp/get_build_status]
    scripts:
      - |
        const started = await jenkins_mcp.trigger_build({job: "two_jar_java17", branch: "main"});
        let result;
        while ((result = await jenkins_mcp.get_build_status(started)).status === "RUNNING")
          await new Promise(done => setTimeout(done, 10));
        return result;
    sees: [SUCCESS]
    state: ["build two_jar_java17 #118: SUCCESS"]

  - name: screenshot
    prompt: Open https://two.example/orders and take a screenshot.
    answer: Here is the orders page.
    find:
      - query: open page and take screenshot
        retry: browser navigate to URL; browser screenshot
        tools: [browser_mcp/navigate_page, browser_mcp/take_screenshot]
    turns:
      - - {call: browser_mcp/navigate_page, args: {url: "https://two.example/orders"}}
      - - {call: browser_mcp/take_screenshot}
    scripts:
      - |
        await browser_mcp.navigate_page({url: "https://two.example/orders"});
        return browser_mcp.take_screenshot();
    sees: ["[image]"]

  - name: judgement midway
    prompt: If ticket 745 is clear enough to start on, mark it In Progress. Otherwise tell me what is missing.
    answer: It says what to build and when that is done, so I marked it In Progress.
    skill: tickets
    find:
      - {query: get ticket and its comments, retry: read a ticket; ticket comments, tools: [ticket_mcp/get_ticket, ticket_mcp/get_comments]}
      - {query: mark ticket in progress, retry: set ticket status, tools: [ticket_mcp/update_status]}
    turns:
      - - {call: ticket_mcp/get_ticket, args: {id: 745}}
        - {call: ticket_mcp/get_comments, args: {id: 745}}
      - - {call: ticket_mcp/update_status, args: {id: 745, status: In Progress}}
    scripts:
      - "return Promise.all([ticket_mcp.get_ticket({id: 745}), ticket_mcp.get_comments({id: 745})])"
      - 'return ticket_mcp.update_status({id: 745, status: "In Progress"})'
    sees: [Done when it answers 200, must not need a sign-in]
    state: ["ticket 745: In Progress"]

  - name: first search misses
    prompt: Has the parcel for 1042 left the warehouse?
    answer: Yes, order 1042 has been shipped.
    find:
      - {query: track parcel, retry: get order status, tools: [orders_mcp/get_order]}
    turns:
      - - {call: orders_mcp/get_order, args: {id: 1042}}
    scripts:
      - "return orders_mcp.get_order({id: 1042})"
    sees: [shipped]

  - name: first script fails
    prompt: Which branches does the repository have?
    answer: It has develop and main.
    skill: repository
    find:
      - {query: list git branches, retry: branches of the repository, tools: [git_mcp/list_branches]}
    turns:
      - - {call: git_mcp/list_branches}
    mistake: return (await git_mcp.list_branches()).branches.map(b => b.name)
    scripts:
      - return (await git_mcp.list_branches()).map(b => b.name)
    sees: [develop, main]

  - name: look and then continue
    prompt: See how logs/731/server.log on the share is laid out, and then list its failed requests in failed.txt.
    answer: Each line has a level and a request. I wrote the three that failed to failed.txt.
    skill: file-share
    find:
      - {query: read log file from share, retry: download file from network share, tools: [samba_mcp/download_file]}
      - {query: write file, retry: write text file in working folder, tools: [filesystem_mcp/write_file]}
    turns:
      - - {call: samba_mcp/download_file, args: {path: logs/731/server.log}}
      - - {call: filesystem_mcp/write_file, args: {path: failed.txt, content: "req-4170\nreq-4340\nreq-4510"}}
    scripts:
      - |
        const log = await samba_mcp.download_file.text({path: "logs/731/server.log"});
        await codemode.store("log", log);
        return log.slice(0, 400);
      - |
        const failed = (await codemode.load("log")).match(/(?<=ERROR )req-\d+/g);
        return filesystem_mcp.write_file({path: "failed.txt", content: failed.join("\n")});
    sees: [req-]
    state: ["work failed.txt: 26 bytes"]

  - name: repair after a late failure
    prompt: Start two_jar_java17 on main. Mark ticket 731 In Progress, with the build and the failed requests of logs/731/server.log.
    answer: Build 118 has started, and ticket 731 names it and the three failed requests.
    find:
      - {query: read log file from share, retry: download file from network share, tools: [samba_mcp/download_file]}
      - {query: start build, retry: trigger Jenkins build, tools: [jenkins_mcp/trigger_build]}
      - {query: mark ticket in progress, retry: set ticket status, tools: [ticket_mcp/update_status]}
    turns:
      - - {call: samba_mcp/download_file, args: {path: logs/731/server.log}}
        - {call: jenkins_mcp/trigger_build, args: {job: two_jar_java17, branch: main}, as: started}
      - - {call: ticket_mcp/update_status, args: {id: 731, status: In Progress, comment: "Build {{started.build}}: req-4170,req-4340,req-4510"}}
    reads: [samba_mcp/download_file, jenkins_mcp/trigger_build]
    mistake: |
      const log = await samba_mcp.download_file.text({path: "logs/731/server.log"});
      const {build} = await jenkins_mcp.trigger_build({job: "two_jar_java17", branch: "main"});
      const failed = log.lines.filter(line => line.includes("ERROR")).map(line => line.match(/req-\d+/)[0]);
      return ticket_mcp.update_status({id: 731, status: "In Progress", comment: `Build ${build}: ${failed}`});
    # Another code mode must fetch the log again. It is granted the build's number, which it has lost.
    scripts:
      - |
        const log = await samba_mcp.download_file.text({path: "logs/731/server.log"});
        return ticket_mcp.update_status({id: 731, status: "In Progress", comment: `Build 118: ${log.match(/(?<=ERROR )req-\d+/g)}`});
    reuse:
      scripts:
        - |
          const log = await codemode.result("{{mistake}}", 1);
          return ticket_mcp.update_status({id: 731, status: "In Progress", comment: `Build 118: ${log.match(/(?<=ERROR )req-\d+/g)}`});
    state: ["ticket 731: In Progress", "build two_jar_java17 #118"]

  - name: repeat yesterday's job
    prompt: Gather ticket 731 into its folder and commit it, as you did for yesterday's.
    answer: Ticket 731 is gathered and committed.
    find:
      - query: get ticket with comments and attachments
        retry: ticket comments; list and download ticket attachments
        tools: [ticket_mcp/get_ticket, ticket_mcp/get_comments, ticket_mcp/list_attachments, ticket_mcp/download_attachment]
      - {query: list and download files on share, retry: network share files, tools: [samba_mcp/list_files, samba_mcp/download_file]}
      - {query: create directory and write file, retry: directory and text file in working folder, tools: [filesystem_mcp/create_directory, filesystem_mcp/write_file]}
      - {query: git stage and commit, retry: stage files for commit; commit staged files, tools: [git_mcp/stage_files, git_mcp/commit]}
    turns:
      - - {call: ticket_mcp/get_ticket, args: {id: 731}, as: ticket}
        - {call: ticket_mcp/get_comments, args: {id: 731}, as: comments}
        - {call: ticket_mcp/list_attachments, args: {id: 731}}
        - {call: samba_mcp/list_files, args: {path: logs/731}}
        - {call: filesystem_mcp/create_directory, args: {path: tickets/731}}
      - - {call: ticket_mcp/download_attachment, args: {id: 731, name: settings.json}, as: settings}
        - {call: ticket_mcp/download_attachment, args: {id: 731, name: stacktrace.txt}, as: trace}
        - {call: samba_mcp/download_file, args: {path: logs/731/server.log}, as: log}
      - - {call: filesystem_mcp/write_file, args: {path: tickets/731/ticket.json, content: '{"ticket":{{ticket}},"comments":{{comments}}}'}}
        - {call: filesystem_mcp/write_file, args: {path: tickets/731/settings.json, content: "{{settings}}"}}
        - {call: filesystem_mcp/write_file, args: {path: tickets/731/stacktrace.txt, content: "{{trace}}"}}
        - {call: filesystem_mcp/write_file, args: {path: tickets/731/server.log, content: "{{log}}"}}
      - - {call: git_mcp/stage_files, args: {paths: [tickets/731]}}
      - - {call: git_mcp/commit, args: {message: "731: gather the ticket"}}
    reads: [ticket_mcp/get_ticket, ticket_mcp/list_attachments, samba_mcp/list_files]
    scripts:
      - |
        const id = 731, dir = `tickets/${id}`;
        const [ticket, comments, files, logs] = await Promise.all([ticket_mcp.get_ticket({id}),
          ticket_mcp.get_comments({id}), ticket_mcp.list_attachments({id}), samba_mcp.list_files({path: `logs/${id}`})]);
        await filesystem_mcp.create_directory({path: dir});
        const save = (name, content) => filesystem_mcp.write_file({path: `${dir}/${name}`, content});
        await save("ticket.json", JSON.stringify({ticket, comments}));
        for (const {name} of files) await save(name, await ticket_mcp.download_attachment.text({id, name}));
        for (const {path} of logs) await save(path.split("/").pop(), await samba_mcp.download_file.text({path}));
        await git_mcp.stage_files({paths: [dir]});
        return git_mcp.commit({message: `${id}: gather the ticket`});
    reuse:
      find:
        - {query: gather ticket, retry: gather a ticket with its attachments and logs, tools: [team/gather_ticket]}
      scripts:
        - "return team.gather_ticket({id: 731})"
    state: [work tickets/731/server.log, work tickets/731/ticket.json]

  - name: fix a bug
    prompt: Fix bug 731 in two-server, current branch, run build two_jar_java17
    answer: Bug 731 is resolved. touch() now treats a missing session as expired, and build 118 passed.
    skill: bugfix-process
    find:
      - query: get ticket with comments and attachments
        retry: ticket comments; list and download ticket attachments
        tools: [ticket_mcp/get_ticket, ticket_mcp/get_comments, ticket_mcp/list_attachments, ticket_mcp/download_attachment]
      - {query: set ticket status, retry: update status of ticket, tools: [ticket_mcp/update_status]}
      - {query: list and download files on share, retry: network share files, tools: [samba_mcp/list_files, samba_mcp/download_file]}
      - {query: write file, retry: write text file in working folder, tools: [filesystem_mcp/write_file]}
      - query: git stage, commit, diff, push
        retry: stage files for commit; show commit diff; push branch
        tools: [git_mcp/stage_files, git_mcp/commit, git_mcp/show_commit_diff, git_mcp/push]
      - query: start coding task and wait for its result
        retry: codex task
        tools: [codex_mcp/start_task, codex_mcp/wait_task, codex_mcp/get_task_result]
      - query: run build and get its status
        retry: trigger Jenkins build; Jenkins build status
        tools: [jenkins_mcp/trigger_build, jenkins_mcp/get_build_status]
    turns:
      - - {call: ticket_mcp/get_ticket, args: {id: 731}, as: ticket}
        - {call: ticket_mcp/get_comments, args: {id: 731}, as: comments}
        - {call: ticket_mcp/list_attachments, args: {id: 731}}
        - {call: samba_mcp/list_files, args: {path: logs/731}}
      - - {call: ticket_mcp/download_attachment, args: {id: 731, name: settings.json}, as: settings}
        - {call: ticket_mcp/download_attachment, args: {id: 731, name: stacktrace.txt}, as: trace}
        - {call: samba_mcp/download_file, args: {path: logs/731/server.log}, as: log}
      - - {call: filesystem_mcp/write_file, args: {path: tickets/731/ticket.json, content: '{"ticket":{{ticket}},"comments":{{comments}}}'}}
        - {call: filesystem_mcp/write_file, args: {path: tickets/731/settings.json, content: "{{settings}}"}}
        - {call: filesystem_mcp/write_file, args: {path: tickets/731/stacktrace.txt, content: "{{trace}}"}}
        - {call: filesystem_mcp/write_file, args: {path: tickets/731/server.log, content: "{{log}}"}}
      - - {call: git_mcp/stage_files, args: {paths: [tickets/731]}}
      - - {call: git_mcp/commit, args: {message: "731: gather the ticket"}}
        - {call: codex_mcp/start_task, args: {prompt: Fix the bug in tickets/731/}, as: started}
      - - {call: codex_mcp/wait_task, args: {task: "{{started.task}}"}}
      - - {call: codex_mcp/get_task_result, args: {task: "{{started.task}}"}, as: fix}
      - - {call: git_mcp/stage_files, args: {paths: "{{fix.files}}"}}
      - - {call: git_mcp/commit, args: {message: "731: fix"}}
      - - {call: git_mcp/show_commit_diff}
      - - {call: git_mcp/push, as: pushed}
      - - {call: jenkins_mcp/trigger_build, args: {job: two_jar_java17, branch: "{{pushed.branch}}"}, as: build}
      - - {call: jenkins_mcp/get_build_status, args: {job: two_jar_java17, build: "{{build.build}}"}, until: SUCCESS}
      - - {call: ticket_mcp/update_status, args: {id: 731, status: Resolve}}
        - call: filesystem_mcp/write_file
          args:
            path: tickets/731/result.fixed.md
            content: "A missing session now counts as expired. Commit {{pushed.commit}}, build {{build.build}}: SUCCESS"
      - - {call: git_mcp/stage_files, args: {paths: [tickets/731]}}
      - - {call: git_mcp/commit, args: {message: "731: report"}}
      - - {call: git_mcp/show_commit_diff}
      - - {call: git_mcp/push}
    reads: [ticket_mcp/get_ticket, ticket_mcp/list_attachments, samba_mcp/list_files, codex_mcp/start_task,
      codex_mcp/get_task_result, git_mcp/push, jenkins_mcp/trigger_build, jenkins_mcp/get_build_status]
    scripts:
      - |
        const id = 731;
        const [ticket, comments, files, logs] = await Promise.all([ticket_mcp.get_ticket({id}),
          ticket_mcp.get_comments({id}), ticket_mcp.list_attachments({id}), samba_mcp.list_files({path: "logs/731"})]);
        const save = (name, content) => filesystem_mcp.write_file({path: `tickets/731/${name}`, content});
        await save("ticket.json", JSON.stringify({ticket, comments}));
        for (const {name} of files) await save(name, await ticket_mcp.download_attachment.text({id, name}));
        for (const {path} of logs) await save(path.split("/").pop(), await samba_mcp.download_file.text({path}));
        const commit = async (paths, message) => { await git_mcp.stage_files({paths}); await git_mcp.commit({message}) };
        await commit(["tickets/731"], "731: gather the ticket");
        const {task} = await codex_mcp.start_task({prompt: "Fix the bug in tickets/731/"});
        await codex_mcp.wait_task({task});
        const fix = await codex_mcp.get_task_result({task});
        await commit(fix.files, "731: fix");
        return [ticket.title, fix.summary, await git_mcp.show_commit_diff()].join("\n");
      - |
        const {branch, commit} = await git_mcp.push();
        const started = await jenkins_mcp.trigger_build({job: "two_jar_java17", branch});
        let result;
        while ((result = await jenkins_mcp.get_build_status(started)).status === "RUNNING")
          await new Promise(done => setTimeout(done, 10));
        const passed = result.status === "SUCCESS";
        await ticket_mcp.update_status({id: 731, status: passed ? "Resolve" : "In Progress"});
        await filesystem_mcp.write_file({path: `tickets/731/result.${passed ? "fixed" : "in-progress"}.md`,
          content: `A missing session now counts as expired. Commit ${commit}, build ${result.build}: ${result.status}`});
        await git_mcp.stage_files({paths: ["tickets/731"]});
        await git_mcp.commit({message: "731: report"});
        return git_mcp.show_commit_diff();
      - return git_mcp.push()
    sees: [session == null, "build 118: SUCCESS"]
    state: ["ticket 731: Resolve", work tickets/731/server.log, work tickets/731/result.fixed.md, "pushed: 731: fix", "pushed: 731: report"]
