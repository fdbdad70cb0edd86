// What marked code calls in a test run: it writes down the real arguments of the functions that will be compared.
"use strict";
const { openSync, writeSync } = require("node:fs");
const { threadId } = require("node:worker_threads");
const { Encoder, makers, offer } = require("./depone_values.cjs");

const MOST_PARTS = 600;
const MOST_CALLS = 400;
const { stringify } = JSON;
const orders = JSON.parse(process.env.DEPONE_CALLS);
const wanted = new Set(orders.routines);
const written = new Map();
const report = openSync(orders.report, "a");
let serial = 0;
let isBusy = false;

function write(routine, style, receiver, given, scope) {
  const calls = written.get(routine) ?? new Map();
  written.set(routine, calls);
  const isWanted = wanted.has(routine) && calls.size < MOST_CALLS;
  if (!isWanted && style !== "constructor") return;
  const hasReceiver = style !== "function" && style !== "constructor";
  const call = new Encoder(MOST_PARTS).call(hasReceiver ? [receiver, ...given] : given);
  // A constructor is noted once its base class is done, so the last note is of the one that the caller named.
  if (style === "constructor") makers.set(receiver, call);
  const text = stringify(call);
  // A second test may make the same call, and only that one may be new.
  if (!isWanted || calls.get(text) >= 3) return;
  calls.set(text, (calls.get(text) ?? 0) + 1);
  const id = (process.pid * 1000 + (threadId % 1000)) * 100000 + serial++;
  writeSync(report, `{"id": ${id}, "routine": ${routine}, "call": ${text}}\n`);
  // The recorder writes down which test has reached this number.
  process.__depone?.(id, scope);
}

process.__deponeCalls = {
  offer,
  mark() {},
  note(routine, style, receiver, given, scope) {
    if (isBusy || !given) return;
    isBusy = true;
    try {
      write(routine, style, receiver, given, scope);
    } catch {
      // The arguments cannot be copied. The test must go on as if nobody had looked.
    } finally {
      isBusy = false;
    }
  },
};
