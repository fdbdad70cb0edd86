// A reporter for Mocha that writes one line of JSON for each result, and tells the recorder which test is running.
"use strict";
const { openSync, writeSync } = require("node:fs");

const events = openSync(process.env.DEPONE_EVENTS, "a");

function write(row) {
  writeSync(events, JSON.stringify(row) + "\n");
}

function describe(test) {
  return { file: test.file ?? "", titles: test.titlePath().filter(Boolean) };
}

function report(test, outcome, error) {
  write({
    ...describe(test),
    outcome,
    hook: test.type === "hook",
    assertion: error?.name === "AssertionError",
    message: error ? `${error.name}: ${error.message}`.slice(0, 2000) : "",
  });
}

module.exports = function Reporter(runner) {
  // With --parallel, the tests have run in other processes by the time they are reported.
  const announce = runner.isParallelMode?.() ? undefined : process.__deponeRunning;
  write({ started: true });
  runner.on("test", (test) => announce?.(describe(test)));
  runner.on("test end", () => announce?.(null));
  runner.on("pass", (test) => report(test, "passed"));
  runner.on("pending", (test) => report(test, "skipped"));
  runner.on("fail", (test, error) => report(test, "failed", error));
  runner.on("end", () => write({ finished: true }));
};
