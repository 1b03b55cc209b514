package toolset

// The names of our two tools.
const (
	Search  = "search"
	Execute = "execute"
)

const searchManual = `Find tools and skills. When a server below could help and execute does not show the tool, search, then call it in execute.
query: what you need, or exact server.tool names. Put ; between several needs
server: a filter; alone, lists its tools
skill: a procedure to follow, with its tools
code: JS over tools: {server,name,description,inputSchema}[]`

const executeManual = `Run JavaScript that calls tools. Each server is a global:
const [a, b] = await Promise.all([srv.tool({id: 1}), srv.other()])
return a.items.map(x => x.name)
A call gives its data as typed (JSON is already parsed) and throws on failure. srv.tool.text(args) gives the exact text, as for copying a file.
Only what you return or console.log comes back, so chain calls and filter in one script. Return an image to see it.
Built in: CSV and YAML (parse, stringify), DOMParser, Buffer, Intl, crypto.subtle.digest, codemode.gunzip(bytes), codemode.diff(a, b).
No fetch, imports or files; variables do not outlive a run: await codemode.store(key, value) keeps one for await codemode.load(key). 64-bit integers stay exact, as BigInt: write 123n. codemode.read(server, uri) gives a resource's {text}.
resume, cancel: the id of an unfinished run`

// The lines above the signatures.
const (
	allToolsTitle  = "All the tools, to call with no search (no type means string):"
	someToolsTitle = "Some tools, to call with no search (no type means string):"
	moreToolsTitle = "More tools to call in execute with no search:"
)

const (
	searchSchema  = `{"type":"object","properties":{"query":{"type":"string"},"server":{"type":"string"},"limit":{"type":"integer"},"skill":{"type":"string"},"code":{"type":"string"}}}`
	executeSchema = `{"type":"object","properties":{"code":{"type":"string"},"resume":{"type":"string"},"cancel":{"type":"string"}}}`
)
