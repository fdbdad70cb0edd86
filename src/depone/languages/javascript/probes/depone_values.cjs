// Writes the project's values as JSON, and makes them again. `behaviour/rules/values.py` describes the format.
// A test runner may give the project a realm of its own, so nothing here asks `instanceof`.
"use strict";
const { types } = require("node:util");

const MOST_DEPTH = 30;
const MOST_CHARACTERS = 50000;
const MOST_YIELDED = 200;
const ATOMS = { undefined: undefined, NaN: NaN, Infinity: Infinity, "-Infinity": -Infinity, "-0": -0 };
const GLOBAL_CLASSES = ["URL", "URLSearchParams", "Date", "RegExp", "Uint8Array", "Error", "TypeError", "RangeError"];

class TooLarge extends Error {}

// What each marked file has offered: by path, then by name, a function that gives the thing and its holder.
const offers = new Map();
const classNames = new WeakMap();
// The call that made an object, where the recorder saw it.
const makers = new WeakMap();

function offer(path, things) {
  offers.set(path, things);
  for (const [name, get] of Object.entries(things)) {
    try {
      const { prototype } = get()[0];
      if (prototype) classNames.set(prototype, `${path}:${name}`);
    } catch {
      // The name was given to something else in the meantime.
    }
  }
}

function typeOf(value) {
  const prototype = Object.getPrototypeOf(value);
  return classNames.get(prototype) ?? `:${prototype?.constructor?.name ?? "Object"}`;
}

// Encodes values, with at most `room` parts in all. For an answer, an iterator is used up to see its items.
class Encoder {
  constructor(room, isAnswer = false) {
    this.room = room;
    this.isAnswer = isAnswer;
    this.holders = [];
  }

  encode(value) {
    const isLong = typeof value === "string" && value.length > MOST_CHARACTERS;
    if (--this.room < 0 || this.holders.length > MOST_DEPTH || isLong) throw new TooLarge();
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (Object.is(value, -0)) return { kind: "atom", text: "-0" };
    if (Number.isFinite(value)) return value;
    if (typeof value === "bigint") return { kind: "atom", text: `${value}n` };
    if (typeof value !== "object" && typeof value !== "function") return { kind: "atom", text: String(value) };
    if (this.holders.includes(value)) {
      return { kind: "cycle", data: this.holders.length - 1 - this.holders.indexOf(value) };
    }
    this.holders.push(value);
    try {
      return typeof value === "function" ? this.function(value) : this.object(value);
    } finally {
      this.holders.pop();
    }
  }

  each(values) {
    if (values.length > this.room) throw new TooLarge();
    return Array.from(values, (value) => this.encode(value));
  }

  call(values) {
    const items = this.each(values);
    return { kind: "call", names: items.map(() => ""), items };
  }

  made(name, ...values) {
    return { ...this.call(values), kind: "new", type: `:${name}` };
  }

  function(value) {
    if (callbacks.has(value)) return callbacks.get(value);
    const source = Function.prototype.toString.call(value);
    if (this.isAnswer || source.includes("[native code]") || value.mock) return { kind: "opaque", text: "<function>" };
    return { kind: "function", text: source.length < 60 ? source.replace(/\s+/g, " ") : "<function>", data: source };
  }

  object(value) {
    const type = typeOf(value);
    const tag = Object.prototype.toString.call(value).slice(8, -1);
    if (types.isProxy(value)) return { kind: "opaque", text: "<Proxy>" };
    if (type === ":Array" && Object.keys(value).length <= value.length) return { kind: "list", items: this.each(value) };
    if (type === ":Set") return { kind: "set", items: this.each([...value]) };
    if (type === ":Map") {
      return { kind: "map", items: [...value].map((pair) => ({ kind: "tuple", items: this.each(pair) })) };
    }
    if (types.isDate(value)) return this.made("Date", value.getTime());
    if (types.isRegExp(value)) return this.made("RegExp", value.source, value.flags);
    if (tag === "URL" || tag === "URLSearchParams") return this.made(tag, String(value));
    if (type === ":Buffer") {
      if (value.length > MOST_CHARACTERS) throw new TooLarge();
      const data = value.toString("latin1");
      return { kind: "bytes", text: `Buffer.from(${JSON.stringify(data)}, "latin1")`, data };
    }
    if (types.isTypedArray(value)) return this.made(tag, Array.from(value.subarray(0, this.room + 1)));
    if (this.isAnswer && /Generator$|Iterator$/.test(tag) && value[Symbol.iterator]) return this.drained(value);
    if (!["Object", "Error", "Array", "Set", "Map"].includes(tag)) return { kind: "opaque", text: `<${tag}>` };
    return this.fields(value, type, tag);
  }

  drained(iterator) {
    const items = [];
    for (const item of iterator) if (items.push(this.encode(item)) === MOST_YIELDED) break;
    return { kind: "yielded", items };
  }

  fields(value, type, tag) {
    const isPlain = type === ":Object";
    const keys = Reflect.ownKeys(value).filter((key) => !(tag === "Error" && key === "stack"));
    // The order of an instance's fields is nobody's concern.
    if (!isPlain) keys.sort((one, other) => (String(one) < String(other) ? -1 : 1));
    const names = keys.map(String);
    const items = this.each(keys.map((key) => value[key]));
    if (isPlain) return { kind: "record", names, items, ...(Object.getPrototypeOf(value) ? {} : { data: "bare" }) };
    if (tag === "Set" || tag === "Map") {
      names.push("<entries>");
      items.push(this.encode([...value]));
    }
    const made = makers.has(value) ? { made: { ...makers.get(value), kind: "new", type } } : {};
    return { kind: "object", type, names, items, ...made };
  }
}

// The functions that a decoder has made, each with the value that it was made from.
const callbacks = new WeakMap();

// Makes values again. `find` gives a marked file's class, and `onCallback` is told of each call of a test's function.
class Decoder {
  constructor(find, onCallback) {
    this.find = find;
    this.onCallback = onCallback;
    this.holders = [];
  }

  decode(value) {
    if (value === null || typeof value !== "object") return value;
    // A container puts itself here before its items are made, so that they can refer to it.
    this.holders.push(null);
    try {
      return this.make(value);
    } finally {
      this.holders.pop();
    }
  }

  each(value) {
    return value.items.map((item) => this.decode(item));
  }

  make(value) {
    switch (value.kind) {
      case "atom":
        return value.text in ATOMS ? ATOMS[value.text] : BigInt(value.text.slice(0, -1));
      case "bytes":
        return Buffer.from(value.data, "latin1");
      case "cycle":
        return this.holders.at(-2 - value.data) ?? fail("this value holds itself");
      case "list":
        return Object.assign(this.hold([]), this.each(value));
      case "set":
        return new Set(this.each(value));
      case "map":
        return new Map(value.items.map((pair) => this.each(pair)));
      case "record":
        return this.filled(value.data === "bare" ? Object.create(null) : {}, value);
      case "object":
        if (value.names.includes("<entries>")) fail("a collection's entries cannot be put back");
        return this.filled(Object.create(this.classOf(value.type).prototype), value);
      case "new":
        return new (this.classOf(value.type))(...this.each(value));
      case "function":
        return this.callback(value);
      default:
        return fail(`a value of the kind ${value.kind} cannot be made`);
    }
  }

  hold(made) {
    this.holders[this.holders.length - 1] = made;
    return made;
  }

  filled(made, value) {
    if (value.names.some((name) => name.startsWith("Symbol("))) fail("a symbol cannot be made again");
    this.hold(made);
    this.each(value).forEach((item, index) => {
      const field = { value: item, writable: true, enumerable: true, configurable: true };
      Object.defineProperty(made, value.names[index], field);
    });
    return made;
  }

  classOf(type) {
    const name = type.slice(type.lastIndexOf(":") + 1);
    if (type !== `:${name}`) return this.find(type.slice(0, -name.length - 1), name);
    return GLOBAL_CLASSES.includes(name) ? globalThis[name] : fail(`${name} is no class of a changed file`);
  }

  callback(value) {
    const own = (0, eval)(`(${value.data})`);
    const { onCallback } = this;
    const watched = function (...given) {
      onCallback(given);
      return own.apply(this, given);
    };
    Object.defineProperty(watched, "length", { value: own.length });
    callbacks.set(watched, value);
    return watched;
  }
}

function fail(message) {
  throw new Error(message);
}

module.exports = { Decoder, Encoder, TooLarge, makers, offer, offers, typeOf };
