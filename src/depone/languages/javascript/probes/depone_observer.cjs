// Every Node process of a run loads this first. If the process is a test runner, it is made to write a report.
// The orders come from `javascript/observer.py`. Each call of a runner gets a folder below `orders.calls`.
"use strict";
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const frameworks = require("./depone_frameworks.cjs");

// These only judge the code, and make nothing that a test needs.
const CHECKERS = new Set([
  ...["eslint", "prettier", "standard", "ts-standard", "semistandard", "xo", "jshint", "tslint", "oxlint", "stylelint"],
  ...["@biomejs/biome", "markdownlint-cli", "markdownlint-cli2", "remark-cli", "cspell", "knip", "publint"],
  ...["tsd", "tstyche", "flow-bin", "svelte-check", "size-limit", "@arethetypeswrong/cli"],
]);
const INSTALLS = new Set(["install", "i", "ci", "add", "update", "upgrade", "link"]);
const IMPORTS_NODE_TEST = /(from\s*|require\()["']node:test["']/;
const DECLARES_A_TEST = /^\s*(await )?(test|it|describe|suite)(\.\w+)?\(/m;

/** Return the path of this process's script below node_modules, such as `jest/bin/jest.js`, or else "". */
function installedScript() {
  if (!process.argv[1] || !fs.existsSync(process.argv[1])) return "";
  const real = fs.realpathSync(process.argv[1]).split(path.sep).join("/");
  const at = real.lastIndexOf("/node_modules/");
  return at < 0 ? "" : real.slice(at + "/node_modules/".length);
}

/** Return whether this process runs a file of node:test's tests without `--test`, as `node test.js` does. */
function runsItsOwnTests() {
  const file = process.argv[1];
  // A process that talks to its parent cannot be started anew.
  if (!file || process.channel || !fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  const text = fs.readFileSync(file, "utf8");
  // A script that calls `run` is a runner of its own, and chooses its reporter itself.
  return IMPORTS_NODE_TEST.test(text) && DECLARES_A_TEST.test(text);
}

function isChecker(script, args) {
  const [first, second] = script.split("/");
  const name = first.startsWith("@") ? `${first}/${second}` : first;
  if (name === "typescript" || name === "vue-tsc") return args.some((word) => word.toLowerCase() === "--noemit");
  return CHECKERS.has(name);
}

function isInstaller(script, args) {
  if (!/^(npm\/bin\/npm-cli|pnpm\/bin\/pnpm|yarn\/bin\/yarn|corepack\/dist\/(pnpm|yarn))\./.test(script)) return false;
  return INSTALLS.has(args[0]);
}

/** Show a checker the sources without the recorder's probes, for as long as it runs. */
function hideProbes(orders) {
  const began = Date.now();
  const files = Object.keys(orders.originals).filter((file) => fs.existsSync(file));
  const probed = files.map((file) => fs.readFileSync(file));
  const areHiddenAlready = files.some((file, index) => probed[index].equals(fs.readFileSync(orders.originals[file])));
  files.forEach((file) => fs.copyFileSync(orders.originals[file], file));
  process.on("exit", () => {
    files.forEach((file, index) => fs.writeFileSync(file, probed[index]));
    if (!areHiddenAlready && !hasRunnerRunSince(began, orders)) return;
    // Steps ran side by side, so tests may have loaded a file without its probes.
    files.forEach((file) => fs.appendFileSync(orders.record, JSON.stringify({ unseen: file }) + "\n"));
  });
}

function hasRunnerRunSince(time, orders) {
  return fs.readdirSync(orders.calls).some((call) => {
    const ended = fs.statSync(path.join(orders.calls, call, "status"), { throwIfNoEntry: false });
    return !ended || ended.mtimeMs > time;
  });
}

/** Make the folder of one call, and see to it that the call's exit status is written there. */
function beginCall(orders, runner) {
  const folder = fs.mkdtempSync(path.join(orders.calls, `${Date.now()}-`));
  fs.writeFileSync(path.join(folder, "call.json"), JSON.stringify({ runner, folder: process.cwd() }));
  const noteStatus = () => {
    const statusFile = path.join(folder, "status");
    if (!fs.existsSync(statusFile)) fs.writeFileSync(statusFile, String(process.exitCode ?? 0));
    if (orders.keepsGoing) process.exitCode = 0;
  };
  // Runners set their status in listeners of their own, so this has to come after them all.
  const emit = process.emit;
  process.emit = function (event, ...rest) {
    const result = emit.call(this, event, ...rest);
    if (event === "exit") noteStatus();
    return result;
  };
  return folder;
}

/** Run `node --test` anew with a reporter. Node has read its own options before any script can change them. */
function runNodeTests(orders, args) {
  process.env.DEPONE_INSIDE = orders.calls;
  const folder = beginCall(orders, "node");
  const rewritten = frameworks.node(args, folder, orders);
  if (rewritten === null) return nothingSelected(folder);
  process.exit(spawnSync(process.execPath, rewritten, { stdio: "inherit" }).status ?? 1);
}

function nothingSelected(folder) {
  fs.writeFileSync(path.join(folder, "nothing"), "");
  process.exit(0);
}

/** Return a runner's arguments, and start to trace it if the run asks for that. */
function traced(runner, args, orders) {
  if (!process.env.DEPONE_TRACE_NODE || !["jest", "vitest"].includes(runner)) return args;
  const tracer = require("./depone_tracer.cjs");
  tracer.start(runner, orders.originals);
  return runner === "vitest" ? [...args, ...tracer.narrowVitest(args)] : args;
}

function observe(orders) {
  // A traced runner sets this for its workers.
  const tracedRunner = process.env.DEPONE_TRACE_NODE && process.env.DEPONE_TRACING;
  if (tracedRunner) require("./depone_tracer.cjs").start(tracedRunner, orders.originals);
  // What a test starts is the test's own business, though it be another runner.
  if (process.env.DEPONE_INSIDE === orders.calls || !isMainThread) return;
  const args = process.argv.slice(2);
  if (process.execArgv.includes("--test")) return runNodeTests(orders, [...process.execArgv, ...process.argv.slice(1)]);

  const script = installedScript();
  if (!script && runsItsOwnTests()) {
    process.env.DEPONE_NODE_TEST = "1";
    // The file may import other test files, so it runs whichever are selected.
    return runNodeTests({ ...orders, selected: null }, [...process.execArgv, ...process.argv.slice(1)]);
  }
  if (isInstaller(script, args) && !orders.mayInstall) process.exit(0);
  if (isChecker(script, args)) {
    if (orders.skipsCheckers) process.exit(0);
    process.env.DEPONE_INSIDE = orders.calls;
    return hideProbes(orders);
  }

  const framework = frameworks.startedBy(script, args);
  if (!framework) return process.argv.splice(2, Infinity, ...frameworks.runningOnce(script, args));
  process.env.DEPONE_INSIDE = orders.calls;
  const folder = beginCall(orders, framework.runner);
  const rewritten = framework.rewrite(args, folder, orders);
  if (rewritten === null) return nothingSelected(folder);
  process.argv.splice(2, Infinity, ...traced(framework.runner, rewritten, orders));
}

module.exports = { observe, runNodeTests };
