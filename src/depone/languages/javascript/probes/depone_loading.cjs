// Loads one of the project's files without its test runner. TypeScript is compiled by a tool that the project has.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join, resolve: resolvePath } = require("node:path");
const { pathToFileURL } = require("node:url");
const { trusted } = require("./depone_restraint.cjs");

const COMPILED = [".ts", ".tsx", ".mts", ".cts", ".jsx"];
// The packages through which a compiler may be installed. pnpm shows a package only to those that depend on it.
const ROUTES = {
  esbuild: [[], ["vitest", "vite"], ["tsx"]],
  typescript: [[]],
  "@babel/core": [[], ["jest", "jest-cli", "jest-config"]],
};
let compile;

function installed(name) {
  for (const route of ROUTES[name]) {
    try {
      let from = Module.createRequire(join(process.cwd(), "package.json"));
      for (const step of route) from = Module.createRequire(from.resolve(`${step}/package.json`));
      return from(name);
    } catch {
      // The next route may lead to it.
    }
  }
  return null;
}

function findCompiler() {
  const esbuild = installed("esbuild");
  if (esbuild) {
    return (text, file) => {
      const loader = file.endsWith("x") ? "tsx" : "ts";
      const define = { "import.meta.url": JSON.stringify(pathToFileURL(file).href) };
      return esbuild.transformSync(text, { loader, format: "cjs", target: "es2022", define }).code;
    };
  }
  const typescript = installed("typescript");
  if (typescript?.transpileModule) {
    const compilerOptions = { module: "commonjs", target: "es2022", esModuleInterop: true, jsx: "react" };
    return (text, file) => {
      const fileName = file.replace(/\.m([jt]s)$/, ".$1");
      return typescript.transpileModule(text, { compilerOptions, fileName }).outputText;
    };
  }
  const babel = installed("@babel/core");
  if (babel) {
    const caller = { name: "depone", supportsStaticESM: false };
    return (text, filename) => babel.transformSync(text, { filename, caller, envName: "test" }).code;
  }
  return null;
}

function compiler() {
  if (compile === undefined) compile = trusted(findCompiler);
  return compile;
}

function loadCompiled(module, file) {
  const text = readFileSync(file, "utf8");
  module._compile(trusted(() => compiler()(text, file)), file);
}

// Returns the `baseUrl` and `paths` of a tsconfig.json, with those of the files that it extends.
function aliasesOf(file) {
  const text = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  // The format allows comments, and a comma before a closing bracket.
  const bare = text.replace(/("(?:\\.|[^"\\])*")|\/\/.*|\/\*[^]*?\*\//g, "$1");
  const config = JSON.parse(bare.replace(/("(?:\\.|[^"\\])*")|,(?=\s*[}\]])/g, "$1"));
  const aliases = {};
  for (const parent of [config.extends ?? []].flat()) {
    const found = [parent, `${parent}.json`].map((name) => resolvePath(dirname(file), name));
    const inherited = found.find((name) => name.endsWith(".json") && existsSync(name));
    if (inherited) Object.assign(aliases, aliasesOf(inherited));
  }
  const { baseUrl, paths } = config.compilerOptions ?? {};
  if (baseUrl) aliases.baseUrl = resolvePath(dirname(file), baseUrl);
  if (paths) Object.assign(aliases, { paths, pathsFolder: dirname(file) });
  return aliases;
}

function nearestAliases(folder) {
  const file = ["tsconfig.json", "jsconfig.json"].map((name) => join(folder, name)).find(existsSync);
  if (file) return aliasesOf(file);
  return dirname(folder) === folder ? {} : nearestAliases(dirname(folder));
}

// Yields the paths that a name such as `@/money` may stand for in a folder.
function* aliased(request, folder) {
  const { baseUrl, paths = {}, pathsFolder } = nearestAliases(folder);
  const longestFirst = Object.keys(paths).sort((one, other) => other.length - one.length);
  for (const pattern of longestFirst) {
    const [start, end] = pattern.split("*");
    const matches = end === undefined ? request === start : request.startsWith(start) && request.endsWith(end);
    if (!matches) continue;
    const middle = request.slice(start.length, request.length - (end ?? "").length);
    for (const path of paths[pattern]) yield resolvePath(baseUrl ?? pathsFolder, path.split("*").join(middle));
  }
  if (baseUrl) yield join(baseUrl, request);
}

// From here on, `require` compiles the project's own files, and finds `./a.ts` under the name `./a.js` or an alias.
function requireCompiles() {
  if (Module._extensions[".ts"] === loadCompiled) return;
  for (const suffix of COMPILED) Module._extensions[suffix] = loadCompiled;
  const loadPlain = Module._extensions[".js"];
  Module._extensions[".js"] = (module, file) => {
    const isOwnModule = !file.includes("node_modules") && /^(import|export)\b/m.test(readFileSync(file, "utf8"));
    return isOwnModule ? loadCompiled(module, file) : loadPlain(module, file);
  };
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (request, parent, ...rest) {
    const isOwn = parent?.path && !parent.path.includes("node_modules") && !Module.isBuiltin(request);
    if (!isOwn) return resolve.call(this, request, parent, ...rest);
    const places = request.startsWith(".") ? [join(parent.path, request)] : aliased(request, parent.path);
    for (const place of places) {
      const typed = place.replace(/\.([mc]?)js(x?)$/, ".$1ts$2");
      try {
        return resolve.call(this, existsSync(typed) ? typed : place, parent, ...rest);
      } catch {
        // The next place may have it.
      }
    }
    return resolve.call(this, request, parent, ...rest);
  };
}

async function load(file) {
  const needsCompiler = COMPILED.some((suffix) => file.endsWith(suffix));
  if (!needsCompiler || !compiler()) {
    try {
      return await import(pathToFileURL(file).href);
    } catch (error) {
      // Code that is written for a bundler may leave the suffixes out of its imports.
      if (!compiler()) throw error;
    }
  }
  requireCompiles();
  return require(file);
}

module.exports = { load };
