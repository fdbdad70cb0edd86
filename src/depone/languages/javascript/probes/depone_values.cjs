// Writes the project's values as JSON, and makes them again. `behaviour/rules/values.py` describes the format.
// A test runner may give the project a realm of its own, so nothing here asks `instanceof`.
"use strict";
const { types } = require("node:util");

const MOST_DEPTH = 30;
const MOST_CHARACTERS = 50000;
const MOST_YIELDED = 200;
const MOST_LEFT_OUT = 3;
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

// Encodes values, with at most `room` parts in all. For an "answer", an iterator is used up to see its items.
// For a "recording", no getter is run, and a field that is too large is left out.
class Encoder {
  constructor(room, purpose = "") {
    this.room = room;
    this.spent = 0;
    this.isAnswer = purpose === "answer";
    this.isRecording = purpose === "recording";
    this.mayLeaveOut = this.isRecording ? MOST_LEFT_OUT : 0;
    this.holders = [];
  }

  encode(value) {
    this.spent++;
    const isLong = typeof value === "string" && value.length > MOST_CHARACTERS;
    if (--this.room < 0 || this.holders.length > MOST_DEPTH || isLong) throw new TooLarge();
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (Object.is(value, -0)) return { kind: "atom", text: "-0" };
    if (Number.isFinite(value)) return value;
    if (typeof value === "bigint") return { kind: "atom", text: `${value}n` };
    if (typeof value !== "object" && typeof value !== "function") return { kind: "atom", text: String(value) };
    if (doubles.has(value)) return doubles.get(value);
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
    if (value.mock || value.isSinonProxy) return this.mock(value);
    const source = Function.prototype.toString.call(value);
    if (this.isAnswer || source.includes("[native code]")) return { kind: "opaque", text: "<function>" };
    return { kind: "function", text: source.length < 60 ? source.replace(/\s+/g, " ") : "<function>", data: source };
  }

  // Its one item is the function that it runs, or else the value that it returns.
  mock(value) {
    const implementation = value.getMockImplementation?.();
    // Jest and Vitest make such a function of a fixed result.
    const isFixed = /^\(\) => val(ue)?$/.test(String(implementation));
    return { kind: "mock", text: "<mock>", items: this.each([isFixed ? implementation() : implementation]) };
  }

  object(value) {
    if (types.isProxy(value)) return { kind: "opaque", text: "<Proxy>" };
    const type = typeOf(value);
    const tag = Object.prototype.toString.call(value).slice(8, -1);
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
    const items = keys.map((key) => this.field(value, key));
    if (isPlain) return { kind: "record", names, items, ...(Object.getPrototypeOf(value) ? {} : { data: "bare" }) };
    if (tag === "Set" || tag === "Map") {
      names.push("<entries>");
      items.push(this.encode([...value]));
    }
    const made = makers.has(value) ? { made: { ...makers.get(value), kind: "new", type } } : {};
    return { kind: "object", type, names, items, ...made };
  }

  field(holder, key) {
    if (this.isRecording && Object.getOwnPropertyDescriptor(holder, key).get) return { kind: "opaque", text: "<getter>" };
    const { room } = this;
    try {
      return this.encode(holder[key]);
    } catch (error) {
      // A field that holds half the program, as a parent does, must not cost the call its place.
      if (!(error instanceof TooLarge) || this.holders.length > 1 || this.mayLeaveOut-- <= 0) throw error;
      this.room = room;
      return { kind: "opaque", text: "<object>" };
    }
  }
}

// The functions and stand-ins that a decoder has made, each with the value that describes it.
const doubles = new WeakMap();

// Makes values again. `find` gives a class by its file and name.
// It keeps the calls of the tests' own functions and of their mocks, and says what was `touched` that is not really there.
class Decoder {
  constructor(find) {
    this.find = find;
    this.holders = [];
    this.callbacks = [];
    this.called = [];
    this.touched = "";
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
      case "mock":
        return this.mock(value);
      case "opaque":
        return this.standIn(value.text);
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
    value.items.forEach((item, index) => {
      // A mock is known by the field that holds it.
      const named = item?.kind === "mock" ? { ...item, text: `<${value.names[index]}>` } : item;
      // A getter may give a number or nothing, and no stand-in would notice the use of that.
      if (item?.text === "<getter>") fail("a getter cannot be made again");
      const field = { value: this.decode(named), writable: true, enumerable: true, configurable: true };
      Object.defineProperty(made, value.names[index], field);
    });
    return made;
  }

  classOf(type) {
    const name = type.slice(type.lastIndexOf(":") + 1);
    if (type === `:${name}` && GLOBAL_CLASSES.includes(name)) return globalThis[name];
    return this.find(type.slice(0, -name.length - 1), name);
  }

  callback(value) {
    const own = (0, eval)(`(${value.data})`);
    const decoder = this;
    const watched = function (...given) {
      decoder.callbacks.push(given);
      try {
        return own.apply(this, given);
      } catch (error) {
        if (error instanceof ReferenceError) decoder.touched ||= "a function with variables of its test";
        throw error;
      }
    };
    Object.defineProperty(watched, "length", { value: own.length });
    doubles.set(watched, value);
    return watched;
  }

  mock(value) {
    const [setting] = this.each(value);
    const mock = (...given) => {
      this.called.push([value.text.slice(1, -1), given]);
      return typeof setting === "function" ? setting(...given) : setting;
    };
    doubles.set(mock, value);
    return mock;
  }

  // Takes the place of a stream, a promise or the like. A call is compared only if it makes no use of it.
  standIn(text) {
    const touch = () => {
      this.touched ||= text;
      fail(`${text} is not there`);
    };
    const made = new Proxy(text === "<function>" ? () => {} : {}, new Proxy({}, { get: touch }));
    doubles.set(made, { kind: "unused", text });
    return made;
  }
}

function fail(message) {
  throw new Error(message);
}

module.exports = { Decoder, Encoder, TooLarge, makers, offer, offers, typeOf };
