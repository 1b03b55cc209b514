/**
 * Gather a ticket with its comments, attachments and logs into tickets/ID/, and commit that folder.
 * @param {integer} id The ticket's number.
 * @returns {string} The ticket's title, and a line for each file.
 */
export default async function ({id}) {
  const dir = `tickets/${id}`;
  const [ticket, comments, attachments, logs] = await Promise.all([
    ticket_mcp.get_ticket({id}),
    ticket_mcp.get_comments({id}),
    ticket_mcp.list_attachments({id}),
    samba_mcp.list_files({path: `logs/${id}`}),
  ]);
  await filesystem_mcp.create_directory({path: dir});
  const save = async (name, text) => filesystem_mcp.write_file({path: `${dir}/${name}`, content: await text});
  const saved = await Promise.all([
    save("ticket.json", JSON.stringify({ticket, comments})),
    ...attachments.map(({name}) => save(name, ticket_mcp.download_attachment.text({id, name}))),
    ...logs.map(({path}) => save(path.split("/").pop(), samba_mcp.download_file.text({path}))),
  ]);
  await git_mcp.stage_files({paths: [dir]});
  await git_mcp.commit({message: `${id}: gather the ticket`});
  return [ticket.title, ...saved.map((file) => `${file.path} (${file.size} bytes)`)].join("\n");
}
