// Calls one version of the project's functions with the inputs that Depone sends, and answers with what they did.
// `behaviour/collect/caller.py` describes the exchange.
"use strict";
const { readSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { StringDecoder } = require("node:string_decoder");
const { types } = require("node:util");
const { load } = require("./depone_loading.cjs");
const { engage, seen } = require("./depone_restraint.cjs");
const { Decoder, Encoder, TooLarge, offer, offers, typeOf } = require("./depone_values.cjs");

const orders = JSON.parse(process.argv.splice(2)[0]);
const { setTimeout: realTimeout, setImmediate: realImmediate } = globalThis;
const realExit = process.reallyExit.bind(process);
const steps = { reached: new Set(), last: -1, left: Infinity };
const output = { printed: "", complained: "" };
const modules = new Map();
let target = null;

class Stalled extends Error {}

function mark(number) {
  steps.reached.add(number);
  steps.last = number;
  if (--steps.left < 0) throw new Error("out of steps");
}

function find(path, name) {
  if (name === "default") return [modules.get(path).default];
  return offers.get(path)[name]();
}

// A class of a file that did not change is known only by its name, and is looked for among that file's exports.
function findClass(path, name) {
  if (path) return find(path, name)[0];
  const loaded = modules.get(target.classes[name]);
  const candidates = [loaded[name], loaded.default, loaded.default?.[name], loaded];
  return candidates.find((candidate) => candidate?.name === name);
}

async function loadOnce(path) {
  if (!modules.has(path)) modules.set(path, await load(join(orders.copy, path)));
}

async function loadTarget(wanted) {
  target = wanted;
  steps.left = Infinity;
  seen.seed = 1;
  try {
    await loadOnce(wanted.path);
    // Only the calls that need such a class are lost if its file does not load.
    for (const path of Object.values(wanted.classes)) await loadOnce(path).catch(() => {});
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

// A promise that is still open when Node has nothing left to do will never be settled.
async function settled(promise) {
  let onIdle;
  const stalled = new Promise((_, reject) => (onIdle = () => reject(new Stalled())));
  process.once("beforeExit", onIdle);
  try {
    return await Promise.race([promise, stalled]);
  } finally {
    process.off("beforeExit", onIdle);
  }
}

function cutBy(error) {
  if (error instanceof Stalled) return "steps";
  const isHuge = error?.name === "RangeError" && /call stack|Invalid string length|allocation/.test(error.message);
  return error instanceof TooLarge || isHuge ? "size" : "";
}

async function outcome(call, decoder) {
  const aside = decoder.callbacks;
  const given = decoder.each(call);
  const before = new Encoder(orders.parts).each(given);
  // What a constructor ran while the arguments were made is no part of this call.
  steps.reached = new Set();
  const answer = {};
  try {
    let result = invoke(given);
    if (types.isPromise(result)) {
      answer.awaited = true;
      result = await settled(result);
    }
    answer.returned = new Encoder(orders.parts, "answer").encode(result);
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
  const after = new Encoder(orders.parts).each(given);
  if (JSON.stringify(after) === JSON.stringify(before)) answer.given = before;
  else answer.left = after;
  answer.hides = JSON.stringify(before).includes('"kind":"opaque"');
  answer.aside = new Encoder(orders.parts, "answer").encode([aside, seen.waits]);
  const encoder = new Encoder(orders.parts);
  if (decoder.called.length) answer.called = decoder.called.map(([name, given]) => encoder.made(name, ...given));
  return answer;
}

async function answerTo(call) {
  let seed = 1;
  for (const character of JSON.stringify(call)) seed = (seed * 31 + character.codePointAt(0)) % 2147483646;
  Object.assign(seen, { effect: "", random: false, waits: [], seed: seed + 1 });
  Object.assign(steps, { reached: new Set(), left: orders.steps });
  Object.assign(output, { printed: "", complained: "" });
  const decoder = new Decoder(findClass);
  let answer;
  try {
    answer = await outcome(call, decoder);
  } catch (error) {
    answer = cutBy(error) ? { cut: cutBy(error) } : { unfit: "its arguments could not be made again" };
  }
  if (seen.effect) return { refused: seen.effect };
  if (decoder.touched) return { unfit: `it uses ${decoder.touched}, which cannot be copied` };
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
  process.__deponeCalls = { mark, offer };
  capture(process.stdout, "printed");
  capture(process.stderr, "complained");
  process.exit = (code) => {
    throw new Error(`exits with ${code}`);
  };
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.on(event, (error) => (output.complained += `${event}: ${error}\n`));
  }
  engage();
  for (const request of requests()) {
    send(await (request.load ? loadTarget(request.load) : answerTo(request.call)));
    // After `beforeExit`, Node goes on only if it has been given something to do.
    await new Promise(realImmediate);
  }
  realExit(0);
}

serve();
