// Finds the project's files that a source names in its imports, for the tracer. No module is loaded.
"use strict";
const { existsSync, readFileSync, realpathSync, statSync } = require("node:fs");
const { builtinModules } = require("node:module");
const path = require("node:path");

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;
const ENDINGS = ["", ".ts", ".tsx", ".d.ts", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json"];
const directImports = new Map();

/** Return every file that a relative specifier may mean. TypeScript writes `.js` for a file that ends in `.ts`. */
function candidates(specifier, folder) {
  const named = path.resolve(folder, specifier);
  const stems = [named, named.replace(/\.[cm]?jsx?$/, ""), path.join(named, "index")];
  const files = stems.flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  return files.filter((file) => existsSync(file) && statSync(file).isFile());
}

/** Return whether a specifier names a package that is no part of the project, unlike an alias or a workspace. */
function isForeign(specifier, folder) {
  if (specifier.startsWith("node:") || builtinModules.includes(specifier)) return true;
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  for (const installed of [name, `@types/${name}`]) {
    const place = path.join(folder, "node_modules", installed);
    if (existsSync(place)) return realpathSync(place).split(path.sep).includes("node_modules");
  }
  return folder !== path.dirname(folder) && isForeign(specifier, path.dirname(folder));
}

function importsIn(file) {
  if (!directImports.has(file)) {
    const found = { files: [], isWhole: true };
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(SPECIFIER)) {
      if (specifier.startsWith(".")) found.files.push(...candidates(specifier, path.dirname(file)));
      else if (!isForeign(specifier, path.dirname(file))) found.isWhole = false;
    }
    directImports.set(file, found);
  }
  return directImports.get(file);
}

/** Return a file with all that it leads to. `isWhole` is false if some import could not be followed. */
function importsOf(start) {
  const files = new Set([start]);
  let isWhole = true;
  // A set's loop also visits what is added on the way.
  for (const file of files) {
    const direct = importsIn(file);
    direct.files.forEach((imported) => files.add(imported));
    isWhole &&= direct.isWhole;
  }
  return { files, isWhole };
}

module.exports = { importsOf };
