// Notes what each test file of Jest or Vitest depends on, and leaves out the files whose results are known.
// The orders come from `testrun/collect/reuse/attempt.py`, and `notes.py` beside it reads the notes.
// Each test file gets its own instance of every module, so nothing finer than a file needs to be followed.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const vm = require("node:vm");
const threads = require("node:worker_threads");
const { importsOf } = require("./depone_imports.cjs");

// A test may replace these.
const { openSync, writeSync, statSync, realpathSync, readdirSync } = fs;
const { stringify } = JSON;

const orders = JSON.parse(fs.readFileSync(process.env.DEPONE_TRACE_NODE, "utf8"));
const copy = realpathSync(orders.copy);
const leftAlone = [...orders.own, orders.tmp, __dirname, "/dev", "/proc", "/sys"];
// What is noted for this file counts for every test.
const SHARED = "";
const WRITING_FLAGS = fs.constants.O_WRONLY | fs.constants.O_RDWR;
const VITE_SETTINGS = /^vite(st)?\..*\.?[cm]?[jt]s$/;
// A line such as `at read (/shop/a.js:1:2)`, or `at /shop/a.js:1:2` for a function without a name.
const FRAME = /^ {4}at (?:async )?(?:[^/]*? \()?(.+):\d+:\d+\)?$/gm;

const noted = new Set();
const vitestFiles = new Set();
let probedFiles = {};
let report = null;
let jestFile = null;
let checksTypes = false;
let isBusy = false;

function isBelow(file, folder) {
  return (file + path.sep).startsWith(folder + path.sep);
}

function isInstalled(file) {
  return file.split(path.sep).includes("node_modules");
}

function isTheProjects(file) {
  return isBelow(file, copy) && !isInstalled(file);
}

function relative(file) {
  return path.relative(copy, file).split(path.sep).join("/");
}

/** Return the path that a text names. An ES module goes by a URL, in which spaces and other scripts are escaped. */
function pathOf(text) {
  return text.startsWith("file:") ? fileURLToPath(text) : text;
}

/** Return a path in full, with its links resolved. An open file's number gives null. */
function absolute(name) {
  if (typeof name === "number" || name?.fd !== undefined) return null;
  const file = path.resolve(pathOf(String(name)));
  if (isInstalled(file) && !isBelow(file, copy)) return file;
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}

function currentFile() {
  const file = jestFile ?? globalThis.__vitest_worker__?.filepath;
  return file ? relative(file) : SHARED;
}

function note(file, kind, value) {
  const line = stringify([file, kind, value]) + "\n";
  if (noted.has(line)) return;
  noted.add(line);
  report ??= openSync(path.join(orders.out, `${process.pid}-${threads.threadId}.jsonl`), "a");
  writeSync(report, line);
}

/** Return the files that the text of a stack trace names. Throws if it is not in V8's own form. */
function namesIn(stack) {
  const names = [...stack.matchAll(FRAME)].map((frame) => frame[1]);
  if (!names.includes(__filename)) throw new Error("The callers are not known.");
  return names;
}

/** Return the files of the functions that are under way. */
function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => String(site.getFileName()));
  Error.stackTraceLimit = 40;
  const stack = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  // While V8 formats one stack trace, it gives any other as plain text. That is when source maps are read.
  const names = typeof stack === "string" ? namesIn(stack) : stack;
  return names.map(pathOf).filter((file) => !file.startsWith(__dirname));
}

/** Return whose doing an event is, or null for the runner's own: it reads every file, and starts its workers. */
function doer() {
  const file = currentFile();
  if (file !== SHARED || callers().some(isTheProjects)) return file;
  return null;
}

function untraceable(reason) {
  const file = doer();
  if (file !== null) note(file, "untraceable", reason);
}

function stamp(file) {
  const status = statSync(file, { throwIfNoEntry: false });
  return status ? `${status.size} ${status.mtimeMs} ${status.ctimeMs}` : "unreadable";
}

function wasMadeForThisRun(file) {
  // The observer writes these anew around each linter.
  if (file in probedFiles) return false;
  // Vite bundles its settings into such a file, and `noteViteSettings` has their sources.
  if (/\.timestamp-[\w-]+\.mjs$/.test(file)) return false;
  const status = statSync(file, { throwIfNoEntry: false });
  return Boolean(status?.isFile()) && status.ctimeMs >= orders.copied_at / 1e6;
}

function noteUse(user, kind, file) {
  if (!isBelow(file, copy)) {
    if (!leftAlone.some((folder) => isBelow(file, folder))) note(user, "stamp", [file, stamp(file)]);
    return;
  }
  note(user, kind, relative(file));
  if (isBelow(file, path.join(copy, ".git"))) note(user, "untraceable", "reads Git's own files");
  if (wasMadeForThisRun(file)) note(user, "untraceable", "reads a file that the run has made");
}

function onRead(name, kind = "read") {
  const file = absolute(name);
  if (file === null || isInstalled(file)) return;
  // Node keeps a module that it has loaded itself for every later test file.
  const user = callers()[0]?.startsWith("node:internal/modules") ? SHARED : doer();
  if (user !== null) noteUse(user, kind, file);
}

function onWrite(name) {
  const file = absolute(name);
  if (file === null || isInstalled(file) || leftAlone.some((folder) => isBelow(file, folder))) return;
  if (currentFile() === SHARED) return;
  if (isBelow(file, copy)) note(currentFile(), "wrote", "");
  else untraceable("writes outside the copy");
}

function onOpen(name, flags) {
  const writes = typeof flags === "number" ? flags & WRITING_FLAGS : /[wa+]/.test(typeof flags === "string" ? flags : "");
  if (writes) onWrite(name);
  else onRead(name);
}

function onEvaluate(options) {
  const name = typeof options === "string" ? options : (options?.filename ?? options?.identifier);
  if (typeof name !== "string" || !(path.isAbsolute(name) || name.startsWith("file:"))) return;
  const user = currentFile();
  if (name.includes("/fast-check/")) note(user, "untraceable", "draws random numbers");
  if (isInstalled(name)) return;
  const file = absolute(name.replace(/\?.*/, ""));
  if (isBelow(file, orders.tmp)) note(user, "untraceable", "loads a file that the run has made");
  noteUse(user, "loaded", file);
  if (checksTypes && /\.[cm]?tsx?$/.test(file)) noteTypes(user, file);
  if (user !== SHARED && jestFile === null) vitestFiles.add(user);
  if (vitestFiles.size > 1) note(SHARED, "untraceable", "shares a worker between files");
}

/** With ts-jest a test also fails for the types in a file that it never loads. */
function noteTypes(user, file) {
  const { files, isWhole } = importsOf(file);
  for (const imported of files) note(user, "read", relative(imported));
  if (!isWhole) note(user, "untraceable", "has imports that could not be followed");
}

/** Vite bundles its settings in a native program, whose reading nobody sees. */
function noteViteSettings(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory() && !["node_modules", ".git"].includes(entry.name)) noteViteSettings(file);
    else if (VITE_SETTINGS.test(entry.name)) noteSettings(file);
  }
}

function noteSettings(file) {
  for (const imported of importsOf(file).files) note(SHARED, "read", relative(imported));
}

/** Run a part of the tracer. Its own events are not noted, and its faults never reach a test. */
function quietly(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    work();
  } catch {
    note(currentFile(), "untraceable", "could not be followed");
  } finally {
    isBusy = false;
  }
}

/** Tell a listener of each call of some functions or classes of an object. */
function before(holder, names, listener) {
  for (const name of names.filter((one) => holder[one])) {
    holder[name] = new Proxy(holder[name], {
      apply(target, self, args) {
        quietly(() => listener.apply(self, args));
        return Reflect.apply(target, self, args);
      },
      construct(target, args, kind) {
        quietly(() => listener(...args));
        return Reflect.construct(target, args, kind);
      },
    });
  }
}

function beforeFileCalls(names, listener) {
  before(fs, [...names, ...names.map((name) => `${name}Sync`)], listener);
  before(fs.promises, names, listener);
}

function onStart() {
  untraceable("starts a process");
  // That test always runs, so what its process does is of no interest.
  if (currentFile() !== SHARED) delete process.env.DEPONE_TRACING;
}

function listen() {
  beforeFileCalls(["readFile", "createReadStream", "openAsBlob"], (name) => onRead(name));
  beforeFileCalls(["readdir", "opendir"], (name) => onRead(name, "listed"));
  beforeFileCalls(["open"], onOpen);
  beforeFileCalls(["writeFile", "appendFile", "createWriteStream", "mkdir", "truncate", "rm", "rmdir", "unlink"], onWrite);
  beforeFileCalls(["copyFile", "rename", "link"], (source, target) => {
    onRead(source);
    onWrite(target);
  });
  beforeFileCalls(["cp", "glob", "symlink"], () => untraceable("handles whole folders"));
  before(vm, ["Script", "SourceTextModule", "runInThisContext"], (_code, options) => onEvaluate(options));
  before(vm, ["compileFunction", "runInContext", "runInNewContext"], (_code, _other, options) => onEvaluate(options));

  const starters = ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"];
  const processes = require("node:child_process");
  before(processes, starters, onStart);
  // The promise forms of `exec` and `execFile` pass only through this.
  before(processes.ChildProcess.prototype, ["spawn"], onStart);
  before(threads, ["Worker"], onStart);
  const usesTheNetwork = () => untraceable("uses the network");
  before(require("node:net").Socket.prototype, ["connect"], usesTheNetwork);
  before(require("node:net").Server.prototype, ["listen"], usesTheNetwork);
  before(require("node:dgram").Socket.prototype, ["send"], usesTheNetwork);
  before(require("node:dns"), ["lookup"], usesTheNetwork);
  before(process, ["dlopen"], (_module, file) => {
    if (isTheProjects(absolute(file))) note(SHARED, "untraceable", "loads the project's native code");
  });
  Module.syncBuiltinESMExports();
}

/** Return the test files whose results are known, unless a file that Git does not know of has changed. */
function filesToLeaveOut() {
  if (Object.entries(orders.stamps).some(([file, known]) => stamp(file) !== known)) return new Set();
  return new Set(orders.reused.map(([file]) => file));
}

function followJestRuntime(prototype) {
  // A runtime serves one test file, and begins by loading a module of Jest's own.
  before(prototype, ["requireInternalModule"], function () {
    jestFile = this._testPath;
  });
  before(prototype, ["teardown"], () => (jestFile = null));
}

function narrowJestRunner(prototype) {
  const runTests = prototype.runTests;
  prototype.runTests = function (tests, ...rest) {
    const known = filesToLeaveOut();
    const kept = [];
    for (const test of tests) {
      if (known.has(relative(test.path))) note(relative(test.path), "leftOut", "");
      else kept.push(test);
    }
    return kept.length > 0 ? runTests.call(this, kept, ...rest) : Promise.resolve();
  };
}

function followJest() {
  const patches = new Map([
    ["jest-runtime", followJestRuntime],
    ["jest-runner", narrowJestRunner],
  ]);
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const exported = load.call(this, request, ...rest);
    if (request === "typescript") checksTypes = true;
    const name = /(?:^|\/)(jest-runtime|jest-runner)(\/build\/index\.js)?$/.exec(request)?.[1];
    if (patches.has(name) && exported?.default?.prototype) {
      patches.get(name)(exported.default.prototype);
      patches.delete(name);
    }
    return exported;
  };
}

/** Return the options that keep Vitest from the known files. */
function narrowVitest(args) {
  quietly(() => {
    noteViteSettings(copy);
    const words = args.flatMap((word) => word.split("="));
    const settings = words.filter((_, index) => ["-c", "--config"].includes(words[index - 1]));
    settings.forEach((file) => noteSettings(absolute(file)));
  });
  // Any other name would mean something else as a pattern.
  const files = [...filesToLeaveOut()].filter((file) => !/[*?!()[\]{}\\]/.test(path.join(copy, file)));
  files.forEach((file) => note(file, "leftOut", ""));
  return files.map((file) => `--exclude=${path.join(copy, file)}`);
}

/** Trace this process, which is a runner or one of its workers. `originals` has the files with the recorder's probes. */
function start(runner, originals) {
  probedFiles = originals;
  process.env.DEPONE_TRACING = runner;
  if (runner === "jest") followJest();
  listen();
}

module.exports = { start, narrowVitest };
