#!/usr/bin/env node
// Starts the binary that this platform's package holds.
"use strict";

const { spawn } = require("node:child_process");

const windows = process.platform === "win32";

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`codemode: ${message}`);
  process.exit(1);
}

function findBinary() {
  const { name, version } = require(`${__dirname}/package.json`);
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}-${platform}/codemode${windows ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package with the binary for ${platform} is not installed. ` +
        `Build the packages for this platform, keep codemode-${platform}-${version}.tgz beside codemode-${version}.tgz, ` +
        "and install again without --omit=optional.",
    );
  }
}

/** Passes signals on to the child, and ends as it ends. @param {string} binary @param {string[]} args */
function runAsChild(binary, args) {
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => {
      // A terminal sends Ctrl-C to the child too, and a second signal would cut its shutdown short.
      const childHasIt = signal === "SIGINT" && (windows || process.stderr.isTTY);
      if (!childHasIt) child.kill(signal);
    });
  }
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
if (process.execve && !windows) {
  // The binary takes this process's place, so no Node stays in memory. It needs Node 22.15.
  process.execve(binary, [binary, ...args], process.env);
} else {
  runAsChild(binary, args);
}
