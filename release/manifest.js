// Prints the manifest of one package.
// Usage: VERSION=v1.2.3 [NPM_SCOPE=@name] node manifest.js launcher|npm|bundle OS/ARCH...
"use strict";

const version = (process.env.VERSION ?? "").replace(/^v/, "");
const about = { version, description: "Thousands of MCP tools behind two: search and execute", license: "MIT" };

// npm's registry takes no new name with a capital letter, so `npm update` can never find a stranger's package.
const scope = process.env.NPM_SCOPE;
const name = `${scope || "@Unpublished"}/codemode`;

/**
 * Without a scope of one's own, the launcher finds the platforms' packages as files beside it.
 * @param {string[]} platforms such as linux-x64
 */
function launcher(platforms) {
  const source = (/** @type {string} */ platform) => (scope ? version : `file:codemode-${platform}-${version}.tgz`);
  return {
    name,
    ...about,
    private: !scope,
    bin: { codemode: "codemode.js" },
    engines: { node: ">=20" },
    optionalDependencies: Object.fromEntries(platforms.map((platform) => [`${name}-${platform}`, source(platform)])),
  };
}

/** @param {string[]} platforms */
function npm([platform]) {
  const [os, cpu] = platform.split("-");
  return { name: `${name}-${platform}`, ...about, private: !scope, os: [os], cpu: [cpu], preferUnplugged: true };
}

/** The manifest of the MCP bundle, which Claude Desktop installs. @param {string[]} platforms */
function bundle([platform]) {
  const [os] = platform.split("-");
  const program = os === "win32" ? "codemode.exe" : "codemode";
  const serve = ["${__dirname}/" + program, "serve", "--import-desktop"];
  // Claude Desktop may unpack the binary without its permission to run.
  const words = os === "win32" ? serve : ["/bin/sh", "-c", 'chmod u+x "$0"; exec "$0" "$@"', ...serve];
  return {
    manifest_version: "0.3",
    name: "codemode",
    ...about,
    long_description:
      "Claude finds tools with `search`, and calls them from a script with `execute`, so only what it needs enters the chat.\n\n" +
      "If codemode has no configuration yet, it copies the servers of `claude_desktop_config.json` into one. Tools that Claude has switched off only in your account are on in codemode. " +
      "It does not change that file. Switch those servers off in the chat's menu of connectors, so that Claude sees them only once.",
    author: { name: "The codemode authors" },
    server: { type: "binary", entry_point: program, mcp_config: { command: words[0], args: words.slice(1) } },
    tools: [
      { name: "search", description: "Finds tools and skills" },
      { name: "execute", description: "Runs JavaScript that calls those tools" },
    ],
    tools_generated: true,
    prompts_generated: true,
    compatibility: { platforms: [os] },
  };
}

const [kind, ...goPlatforms] = process.argv.slice(2);
const platforms = goPlatforms.map((platform) => platform.replace("windows", "win32").replace("amd64", "x64").replace("/", "-"));
const manifests = { launcher, npm, bundle };
console.log(JSON.stringify(manifests[/** @type {keyof typeof manifests} */ (kind)](platforms), null, 2));
