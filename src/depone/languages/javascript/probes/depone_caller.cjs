// Calls one version of the project's functions with the inputs that Depone sends, and answers with what they did.
// `behaviour/collect/caller.py` describes the exchange.
"use strict";
const { readSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { StringDecoder } = require("node:string_decoder");
const { types } = require("node:util");
const vm = require("node:vm");
const { load } = require("./depone_loading.cjs");
const { engage, seen } = require("./depone_restraint.cjs");
const { Decoder, Encoder, TooLarge, offer, offers, typeOf } = require("./depone_values.cjs");

const MOST_PARTS = 5000;
const orders = JSON.parse(process.argv.splice(2)[0]);
const { setTimeout: realTimeout, setImmediate: realImmediate } = globalThis;
const realExit = process.reallyExit.bind(process);
const steps = { reached: new Set(), last: -1, left: Infinity };
const output = { printed: "", complained: "" };
const modules = new Map();
let target = null;

class OutOfTime extends Error {}

function mark(number) {
  steps.reached.add(number);
  steps.last = number;
  if (--steps.left < 0) throw new Error("out of steps");
}

function find(path, name) {
  if (name === "default") return [modules.get(path).default];
  return offers.get(path)[name]();
}

async function loadTarget(wanted) {
  target = wanted;
  steps.left = Infinity;
  seen.seed = 1;
  try {
    if (!modules.has(wanted.path)) modules.set(wanted.path, await load(join(orders.copy, wanted.path)));
  } catch (error) {
    return { problem: String(error).split("\n")[0] };
  }
  return offers.has(wanted.path) ? { module: wanted.path } : { problem: "it did not run to its end" };
}

function invoke(given) {
  const { path, address, style } = target;
  if (style === "constructor") return new (find(path, address.split(".")[0])[0])(...given);
  if (style === "function") {
    const [called, holder] = find(path, address);
    return called.apply(holder, given);
  }
  const name = address.split(".").at(-1);
  const [receiver, ...rest] = given;
  if (style === "getter") return receiver[name];
  if (style === "setter") return void (receiver[name] = rest[0]);
  return receiver[name](...rest);
}

// Only a script can be stopped in the middle of a loop or of a regular expression.
const timed = new vm.Script("step()");
const context = vm.createContext({});
function inTime(step) {
  context.step = step;
  return timed.runInContext(context, { timeout: 2000 * orders.seconds });
}

async function settled(promise) {
  let timer;
  const late = new Promise((_, reject) => (timer = realTimeout(reject, 2000 * orders.seconds, new OutOfTime())));
  try {
    return await Promise.race([promise, late]);
  } finally {
    clearTimeout(timer);
  }
}

function cutBy(error) {
  if (error instanceof OutOfTime || error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return "time";
  const isHuge = error?.name === "RangeError" && /call stack|Invalid string length|allocation/.test(error.message);
  return error instanceof TooLarge || isHuge ? "size" : "";
}

async function outcome(call) {
  const aside = [];
  const decoder = new Decoder((path, name) => find(path, name)[0], (given) => aside.push(given));
  const makesObjects = JSON.stringify(call).includes('"kind":"new"');
  const given = makesObjects ? inTime(() => decoder.each(call)) : decoder.each(call);
  const before = new Encoder(MOST_PARTS).each(given);
  // What a constructor ran while the arguments were made is no part of this call.
  steps.reached = new Set();
  const answer = {};
  try {
    let result = inTime(() => invoke(given));
    if (types.isPromise(result)) {
      answer.awaited = true;
      result = await settled(result);
    }
    answer.returned = new Encoder(MOST_PARTS, true).encode(result);
    if (result && typeof result === "object") answer.same = given.flatMap((one, at) => (one === result ? [at] : []));
  } catch (error) {
    if (cutBy(error)) throw error;
    const isError = types.isNativeError(error) || error instanceof Error;
    answer.raised = isError ? typeOf(error) : `:${typeof error}`;
    answer.message = String(isError ? error.message : error).slice(0, 2000);
    answer.last = steps.last;
    aside.push(isError ? { ...error } : error);
  }
  // What the call has put off belongs to it, and not to the next one.
  if (seen.waits.length) await new Promise((resolve) => realTimeout(resolve, 2));
  await new Promise(realImmediate);
  const after = new Encoder(MOST_PARTS).each(given);
  if (JSON.stringify(after) === JSON.stringify(before)) answer.given = before;
  else answer.left = after;
  answer.hides = JSON.stringify(before).includes('"kind":"opaque"');
  answer.aside = new Encoder(MOST_PARTS, true).encode([aside, seen.waits]);
  return answer;
}

async function answerTo(call) {
  let seed = 1;
  for (const character of JSON.stringify(call)) seed = (seed * 31 + character.codePointAt(0)) % 2147483646;
  Object.assign(seen, { effect: "", random: false, waits: [], seed: seed + 1 });
  Object.assign(steps, { reached: new Set(), left: orders.steps });
  Object.assign(output, { printed: "", complained: "" });
  let answer;
  try {
    answer = await outcome(call);
  } catch (error) {
    answer = cutBy(error) ? { cut: cutBy(error) } : { unfit: String(error) };
  }
  if (seen.effect) return { refused: seen.effect };
  if (steps.left < 0) return { cut: "steps" };
  const marks = [...steps.reached].sort((one, other) => one - other);
  return { ...answer, ...output, random: seen.random, marks, steps: orders.steps - steps.left };
}

// A pipe may be full or empty for a moment.
function patiently(step) {
  for (;;) {
    try {
      return step();
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function* requests() {
  const buffer = Buffer.alloc(1 << 16);
  const decoder = new StringDecoder();
  let unread = "";
  for (let size; (size = patiently(() => readSync(0, buffer))) > 0; ) {
    const lines = (unread + decoder.write(buffer.subarray(0, size))).split("\n");
    unread = lines.pop();
    for (const line of lines) yield* JSON.parse(line);
  }
}

function send(reply) {
  const data = Buffer.from(`\n@depone ${JSON.stringify(reply)}\n`);
  for (let done = 0; done < data.length; ) done += patiently(() => writeSync(1, data, done));
}

function capture(stream, field) {
  stream.write = (text) => {
    output[field] = (output[field] + text).slice(0, 20000);
    return true;
  };
}

async function serve() {
  process.__deponeCalls = { mark, offer, note() {} };
  capture(process.stdout, "printed");
  capture(process.stderr, "complained");
  process.exit = (code) => {
    throw new Error(`exits with ${code}`);
  };
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.on(event, (error) => (output.complained += `${event}: ${error}\n`));
  }
  engage();
  for (const request of requests()) send(await (request.load ? loadTarget(request.load) : answerTo(request.call)));
  realExit(0);
}

serve();
