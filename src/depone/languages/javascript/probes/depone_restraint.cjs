// Keeps invented inputs from having effects, and pins the clock and chance.
"use strict";
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const WRITES = "writes a file";
const STARTS = "starts or signals a process";
const CONNECTS = "uses the network";
const MOST_WAITS = 200;
const PINNED_TIME = 1700000000000;
// Every other function of `fs` is refused, so that one which a later Node adds is too.
const READING = /^(read|[lf]?stat|exists|access|realpath|opendir|close|createReadStream|glob|Stats|Dir|_toUnix)/;
const WRITING_FLAGS = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_TRUNC;

// What the current call has tried. It stays known even if the code catches the refusal.
const seen = { effect: "", random: false, waits: [], seed: 1, isTrusted: false };

function guard(holder, name, effect, isHarmless = () => false) {
  const real = holder?.[name];
  if (typeof real !== "function") return;
  holder[name] = new Proxy(real, {
    apply: (target, self, given) => (check(effect, isHarmless, given), Reflect.apply(target, self, given)),
    construct: (target, given, made) => (check(effect, isHarmless, given), Reflect.construct(target, given, made)),
  });
}

function check(effect, isHarmless, given) {
  if (seen.isTrusted || isHarmless(...given)) return;
  seen.effect ||= effect;
  throw new Error(`Depone lets no code run that ${effect}`);
}

function onlyReads(_path, flags) {
  if (typeof flags === "number") return (flags & WRITING_FLAGS) === 0;
  return typeof flags !== "string" || flags === "r" || flags === "rs";
}

function guardFiles(holder) {
  for (const name of Object.keys(holder)) {
    if (/^open(Sync)?$/.test(name)) guard(holder, name, WRITES, onlyReads);
    else if (/^readFile/.test(name)) guard(holder, name, WRITES, (path, how) => onlyReads(path, how?.flag));
    else if (!READING.test(name) && !/ReadStream$/.test(name)) guard(holder, name, WRITES);
  }
}

function pin() {
  const RealDate = Date;
  RealDate.now = () => PINNED_TIME;
  globalThis.Date = new Proxy(RealDate, {
    apply: () => new RealDate(PINNED_TIME).toString(),
    construct: (target, given, made) => Reflect.construct(target, given.length ? given : [PINNED_TIME], made),
  });
  Math.random = () => {
    seen.random = true;
    seen.seed = (seen.seed * 48271) % 2147483647;
    return seen.seed / 2147483647;
  };
  const realTimeout = setTimeout;
  globalThis.setTimeout = (callback, delay, ...given) => {
    // A chain of timers that never ends must not run into the next call.
    if (seen.waits.push(delay) > MOST_WAITS) return realTimeout(() => {}, 0);
    return realTimeout(callback, 0, ...given);
  };
}

// Restrains this process for the rest of its life.
function engage() {
  guardFiles(fs);
  guardFiles(fs.promises);
  const children = require("node:child_process");
  for (const name of Object.keys(children)) guard(children, name, STARTS);
  guard(require("node:worker_threads"), "Worker", STARTS);
  for (const name of ["kill", "_kill", "abort", "execve"]) guard(process, name, STARTS);
  guard(process, "chdir", "changes the working folder");

  const net = require("node:net");
  const dns = require("node:dns");
  guard(net.Socket.prototype, "connect", CONNECTS);
  guard(net.Server.prototype, "listen", CONNECTS);
  for (const name of ["bind", "connect", "send"]) guard(require("node:dgram").Socket.prototype, name, CONNECTS);
  for (const holder of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    const names = Object.getOwnPropertyNames(holder).filter((name) => /^(lookup|resolve|reverse)/.test(name));
    for (const name of names) guard(holder, name, CONNECTS);
  }
  guard(globalThis, "fetch", CONNECTS);
  guard(process.getBuiltinModule?.("node:sqlite"), "DatabaseSync", WRITES, (path) => path === ":memory:");
  pin();
  syncBuiltinESMExports();
}

// Runs a step of Depone's own, such as compiling a file, which may start the compiler's process.
function trusted(step) {
  const before = seen.isTrusted;
  seen.isTrusted = true;
  try {
    return step();
  } finally {
    seen.isTrusted = before;
  }
}

module.exports = { engage, seen, trusted };
