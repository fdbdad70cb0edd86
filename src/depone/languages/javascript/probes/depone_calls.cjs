// The part of the recorder that writes down the real arguments of the functions whose behaviour will be compared.
"use strict";
const { openSync, writeSync } = require("node:fs");
const { Encoder, makers, offer } = require("./depone_values.cjs");

const MOST_PARTS = 1500;
// The more values a function's calls have had in all, the fewer calls of each further test are kept.
const CALLS_IN_A_TEST = [[5000, 40], [25000, 8], [100000, 1]];
// Under a runner that does not tell which test is running, the calls of all the tests come under this one name.
const UNKNOWN_TEST = '["",""]';
const { stringify } = JSON;
const report = openSync(process.env.DEPONE_CALLS, "a");
const tallies = new Map();
let isBusy = false;

// A routine with a negative number is only watched for the objects that it makes.
function write(routine, style, receiver, given, scope) {
  if (!tallies.has(routine)) tallies.set(routine, { parts: 0, calls: new Map() });
  const tally = tallies.get(routine);
  const limits = CALLS_IN_A_TEST.find(([mostParts]) => tally.parts < mostParts);
  if (!limits) return;
  const tests = [];
  const hasRoom = (test) => test === UNKNOWN_TEST || (tally.calls.get(test) ?? 0) < limits[1];
  if (routine >= 0) process.__depone((test) => hasRoom(test) && tests.push(test), scope);
  if (!tests.length && style !== "constructor") return;
  for (const test of tests) tally.calls.set(test, (tally.calls.get(test) ?? 0) + 1);

  const hasReceiver = style !== "function" && style !== "constructor";
  const encoder = new Encoder(MOST_PARTS, "recording");
  try {
    const call = encoder.call(hasReceiver ? [receiver, ...given] : given);
    // A constructor is noted once its base class is done, so the last note is of the one that the caller named.
    if (style === "constructor") makers.set(receiver, call);
    for (const test of tests) writeSync(report, `{"test": ${test}, "routine": ${routine}, "call": ${stringify(call)}}\n`);
  } finally {
    tally.parts += encoder.spent;
  }
}

process.__deponeCalls = {
  offer,
  // The probe catches what this throws, so a test goes on as if nobody had looked.
  note(...call) {
    if (isBusy) return;
    isBusy = true;
    try {
      write(...call);
    } finally {
      isBusy = false;
    }
  },
};
