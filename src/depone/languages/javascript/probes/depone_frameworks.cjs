// How each test framework is made to write a report into a folder, and to keep to the selected files.
// A `rewrite` returns the arguments to run with, or null if the call has none of the selected files.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

// An unknown option's value is taken for a filter. Jest and Vitest then run unnarrowed, but Node would find no file,
// so every option of Node's that is seen beside --test has to be here.
const TAKES_VALUE = new RegExp(
  "^(-[crtC]|--(config|root|dir|project|environment|env|import|require|loader|conditions|env-file(-if-exists)?" +
    "|testNamePattern|exclude|pool|shard|disable-(warning|proto)|unhandled-rejections|dns-result-order|input-type" +
    "|allow-fs-(read|write)|icu-data-dir|localstorage-file|redirect-warnings|title|tsconfig" +
    "|experimental-(loader|config-file|default-type|test-isolation|specifier-resolution)" +
    "|test-(name-pattern|skip-pattern|concurrency|timeout|shard|isolation|global-setup|rerun-failures|coverage-\\w+)))$",
);
// No test file is called so, whichever option it follows.
const LITERAL = /^(\d+%?|true|false)$/;
const TAKES_MANY = /^--(testPathIgnorePatterns|selectProjects)/;
// Options that would keep the runner waiting, stop it early, or take the report away.
const DROPPED = /^(-b|--(watch|watchAll|watch-all|ui|bail|json|outputFile(\.\w+)?|reporters?|test-reporter(-destination)?))(=.*)?$/;
const DROPPED_WITH_VALUE = /^--(outputFile(\.\w+)?|reporters?|test-reporter(-destination)?)$/;
const FOUND_BY_NODE = /((^|\/)test\/.*|(^|\/)test(-[^/]*)?|[._-]test)\.[cm]?[jt]s$/;

function without(args, dropped, droppedWithValue) {
  let option = "";
  return args.filter((word, index) => {
    const previous = args[index - 1] ?? "";
    if (word.startsWith("-")) option = word;
    const isValueOfDropped = droppedWithValue.test(previous) || (dropped.test(previous) && LITERAL.test(word));
    // Jest gives this option every word up to the next one.
    const isReporter = option === "--reporters";
    return !dropped.test(word) && !isValueOfDropped && !isReporter;
  });
}

/** Split arguments into the options to keep, with their values, and the words that choose test files. */
function optionsAndFilters(args) {
  const options = [];
  const filters = [];
  const kept = without(args, DROPPED, DROPPED_WITH_VALUE);
  kept.forEach((word, index) => {
    const continuesList = filters.length === 0 && TAKES_MANY.test(options.at(-1) ?? "");
    const previous = kept[index - 1] ?? "";
    const isValue = TAKES_VALUE.test(previous) || (previous.startsWith("-") && LITERAL.test(word));
    const isOption = word.startsWith("-") || isValue || continuesList;
    (isOption ? options : filters).push(word);
  });
  return { options, filters };
}

/** Return the selected files below the current folder, relative to it. */
function selectedHere(orders) {
  const relative = orders.selected.map((file) => path.relative(process.cwd(), file).split(path.sep).join("/"));
  return relative.filter((file) => !file.startsWith("../"));
}

function escaped(text) {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

function jestOrVitest(args, folder, orders, filterFor) {
  const own = ["--passWithNoTests", `--outputFile=${path.join(folder, "report.json")}`];
  const { options, filters } = optionsAndFilters(args);
  // The project's own filters cannot be narrowed, only kept.
  if (orders.selected === null || filters.length > 0) return [...without(args, DROPPED, DROPPED_WITH_VALUE), ...own];
  const files = selectedHere(orders);
  if (files.length === 0) return null;
  return [...files.map(filterFor), ...options, ...own];
}

function jest(args, folder, orders) {
  const rewritten = jestOrVitest(args, folder, orders, (file) => `${escaped(file)}$`);
  if (rewritten === null) return null;
  // react-scripts watches unless it is told not to.
  return [...rewritten, "--json", "--watchman=false", "--watchAll=false", "--bail=0"];
}

function vitest(args, folder, orders) {
  const rest = args.filter((word, index) => !(index === 0 && ["run", "watch", "dev"].includes(word)));
  const rewritten = jestOrVitest(rest, folder, orders, String);
  if (rewritten === null) return null;
  return ["run", ...rewritten, "--reporter=json", "--allowOnly"];
}

/** Mocha adds the files of its settings to those that it is given, so none can be chosen. */
function mocha(args, folder) {
  process.env.DEPONE_EVENTS = path.join(folder, "events.jsonl");
  const kept = without(args, /^(-[wbRO]|--(watch|bail|reporter(-options?)?)(=.*)?)$/, /^(-[RO]|--reporter(-options?)?)$/);
  return [...kept, "--reporter", path.join(__dirname, "depone_mocha.cjs"), "--no-bail"];
}

function patternOf(glob) {
  const text = escaped(path.posix.normalize(glob).replace(/\/$/, ""));
  return new RegExp(`^${text.replaceAll("\\*\\*/", "(.+/)?").replaceAll("\\*", "[^/]*")}(/|$)`);
}

function node(args, folder, orders) {
  const reporter = pathToFileURL(path.join(__dirname, "depone_reporter.mjs"));
  const own = [`--test-reporter=${reporter}`, `--test-reporter-destination=${path.join(folder, "events.jsonl")}`];
  const { options, filters } = optionsAndFilters(args);
  const hasBraces = filters.some((word) => /[{[?(]/.test(word));
  if (orders.selected === null || hasBraces) return [...own, ...without(args, DROPPED, DROPPED_WITH_VALUE)];

  const takesDefaults = filters.length === 0 || (filters.length === 1 && filters[0] === ".");
  const patterns = takesDefaults ? [FOUND_BY_NODE] : filters.map(patternOf);
  const files = selectedHere(orders).filter((file) => patterns.some((pattern) => pattern.test(file)));
  if (files.length === 0) return null;
  return [...own, ...options, ...files.map((file) => `./${file}`)];
}

function playwright(args, folder) {
  const report = path.join(folder, "report.json");
  process.env.PLAYWRIGHT_JSON_OUTPUT_NAME = report;
  process.env.PLAYWRIGHT_JSON_OUTPUT_FILE = report;
  return [...without(args, /^(-x|--(ui|reporter)(=.*)?)$/, /^--reporter$/), "--reporter=json", "--max-failures=0"];
}

/** AVA takes no reporter, and its TAP names no files. So this listens to what its workers tell it. */
function ava(args, folder) {
  const events = path.join(folder, "events.jsonl");
  const listen = (worker, fileOf) =>
    worker.on("message", (message) => {
      const event = message?.ava;
      if (!event?.type || !fileOf()) return;
      const { type, title, skip, todo, knownFailing, err } = event;
      const isAssertion = err?.type === "ava" || err?.avaAssertionError === true;
      const text = err?.message || err?.assertion || err?.originalError?.message || "";
      const row = { type, title, skip, todo, knownFailing, file: fileOf(), assertion: isAssertion, message: text };
      fs.appendFileSync(events, JSON.stringify(row) + "\n");
    });

  const threads = require("node:worker_threads");
  threads.Worker = class extends threads.Worker {
    constructor(script, options) {
      super(script, options);
      listen(this, () => options?.workerData?.options?.file);
    }
  };
  const processes = require("node:child_process");
  const fork = processes.fork;
  processes.fork = (...given) => {
    const child = fork(...given);
    const send = child.send.bind(child);
    let file;
    child.send = (message, ...rest) => {
      file ??= message?.ava?.options?.file;
      return send(message, ...rest);
    };
    listen(child, () => file);
    return child;
  };
  require("node:module").syncBuiltinESMExports();
  return [...without(args, /^(-w|--watch|--fail-fast)$/, /^$a/), "--no-fail-fast"];
}

const ASKS_NO_TESTS = /^(--version|-v|--help|-h|--listTests|--showConfig|--clearCache|--list|bench|list|init|reset-cache)$/;
const FRAMEWORKS = [
  { runner: "jest", rewrite: jest, script: /^(jest|jest-cli)\/bin\/jest\.js$|^(react-scripts|@craco\/craco.*)\/scripts\/test\.js$/ },
  { runner: "vitest", rewrite: vitest, script: /^vitest\/vitest\.mjs$/ },
  { runner: "mocha", rewrite: mocha, script: /^mocha\/bin\/_?mocha(\.js)?$/ },
  { runner: "ava", rewrite: ava, script: /^ava\/(entrypoints\/)?cli\.m?js$/ },
  { runner: "playwright", rewrite: playwright, script: /^(@playwright\/test|playwright)\/cli\.js$/, needs: "test" },
  { runner: "node", rewrite: node, script: /^tsx\/dist\/cli\.[cm]?js$/, needs: "--test" },
];

/** Return the framework that a script below node_modules starts, if these arguments make it run tests. */
function startedBy(script, args) {
  if (ASKS_NO_TESTS.test(args[0] ?? "")) return undefined;
  return FRAMEWORKS.find((one) => one.script.test(script) && (!one.needs || args.includes(one.needs)));
}

// These wait for edits unless they are told not to.
const WATCH_BY_DEFAULT = [
  { script: /^@angular\/cli\/bin\/ng(\.js)?$/, commands: ["test", "t"], once: ["--watch=false"] },
  { script: /^karma(-cli)?\/bin\/karma$/, commands: ["start"], once: ["--single-run", "--no-auto-watch"] },
];
const WATCHES = /^--(watch|watchAll|watch-all|auto-watch|no-single-run)(=(true|false))?$/;
// Here the option has another meaning, or belongs to the script that the program is told to start.
const KEEPS_ITS_OPTIONS = /^(npm|pnpm|yarn|corepack|nodemon|cross-env)\//;

/** Return the arguments with which any other installed program ends by itself, and does not wait for edits. */
function runningOnce(script, args) {
  if (!script || KEEPS_ITS_OPTIONS.test(script)) return args;
  const kept = without(args, WATCHES, /^$a/);
  const known = WATCH_BY_DEFAULT.find((one) => one.script.test(script) && one.commands.includes(args[0]));
  if (!known) return kept;
  return [...without(kept, /^--(single-run|no-auto-watch|no-watch)(=.*)?$/, /^$a/), ...known.once];
}

module.exports = { startedBy, node, runningOnce };
