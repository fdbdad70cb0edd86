// Notes which test reaches which changed function and statement. Every Node process of a recorded run loads this first.
// A probe calls `process.__depone`, because `process` is the one object that every runner hands to its sandbox.
"use strict";
const { openSync, writeSync } = require("node:fs");
const { createHook } = require("node:async_hooks");
const { stringify } = JSON;

const OUTSIDE_ANY_TEST = { file: "", titles: [] };
const report = openSync(process.env.DEPONE_RECORD, "a");
const reachedBy = new WeakMap();
const runningNodeTests = new Set();
const jestStates = new WeakMap();
const holders = new Map();
let hasNodeTests = false;
let announced = null;

// `what` is the number of a probe, or else a function that is told the name of the running test.
function note(holder, describe, what) {
  let known = reachedBy.get(holder);
  if (!known) {
    const { file, titles } = describe(holder);
    known = { test: stringify([file, titles.filter(Boolean).join(" > ")]), numbers: new Set() };
    reachedBy.set(holder, known);
  }
  if (typeof what === "function") return what(known.test);
  if (known.numbers.has(what)) return;
  known.numbers.add(what);
  writeSync(report, `{"test": ${known.test}, "probes": [${what}]}\n`);
}

function noteForFile(file, number) {
  if (!holders.has(file)) holders.set(file, { file: file ?? "", titles: [] });
  note(holders.get(file), (holder) => holder, number);
}

// The titles from the outermost group down to a test. The root above them all has none.
function titlesOf(test, parentOf, isRoot) {
  const titles = [];
  for (let at = test; at && !isRoot(at); at = parentOf(at)) titles.unshift(at.name);
  return titles;
}

function noteForVitest(worker, number) {
  const test = worker.current;
  // Tests that run side by side cannot be told apart.
  if (test?.type !== "test" || test.concurrent || test.result?.state !== "run") {
    return noteForFile(worker.filepath, number);
  }
  const titles = () => titlesOf(test, (at) => at.suite, (at) => "filepath" in at);
  note(test, () => ({ file: worker.filepath, titles: titles() }), number);
}

function noteForJest(scope, file, number) {
  if (!jestStates.has(scope)) {
    const key = Object.getOwnPropertySymbols(scope).find((symbol) => symbol.description === "JEST_STATE_SYMBOL");
    jestStates.set(scope, key);
  }
  const test = scope[jestStates.get(scope)]?.currentlyRunningTest;
  if (!test || test.concurrent) return noteForFile(file, number);
  note(test, () => ({ file, titles: titlesOf(test, (at) => at.parent, (at) => !at.parent) }), number);
}

function noteForNode(number) {
  if (runningNodeTests.size === 0) return noteForFile(process.argv[1], number);
  for (const test of runningNodeTests) {
    note(test, () => ({ file: process.argv[1], titles: titlesOf(test, (at) => at.parent, (at) => !at.parent) }), number);
  }
}

// A reporter that runs in the tests' own process says here which test has started, or null once it has ended.
process.__deponeRunning = (test) => (announced = test);

process.__depone = (number, scope) => {
  const jestFile = scope[Symbol.for("$$jest-matchers-object")]?.state?.testPath;
  if (scope.__vitest_worker__) noteForVitest(scope.__vitest_worker__, number);
  else if (jestFile) noteForJest(scope, jestFile, number);
  else if (hasNodeTests) noteForNode(number);
  else note(announced ?? OUTSIDE_ANY_TEST, (holder) => holder, number);
};

// node:test does not say which test is running. Its tests are async resources, so the first one shows their class.
function followNodeTests(prototype) {
  const run = prototype.run;
  prototype.run = function (...args) {
    const isTest = this.parent && this.constructor.name === "Test";
    if (!isTest) return run.apply(this, args);
    // A test's own end starts the next one, before its promise settles.
    for (const other of runningNodeTests) if (other.endTime) runningNodeTests.delete(other);
    runningNodeTests.add(this);
    const finished = run.apply(this, args);
    const forget = () => runningNodeTests.delete(this);
    finished.then(forget, forget);
    return finished;
  };
  hasNodeTests = true;
}

if (process.env.NODE_TEST_CONTEXT || process.env.DEPONE_NODE_TEST) {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test" || hasNodeTests) return;
      followNodeTests(Object.getPrototypeOf(resource));
      hook.disable();
    },
  }).enable();
}
if (process.env.DEPONE_CALLS) require("./depone_calls.cjs");
writeSync(report, "{}\n");
