// Loads one of the project's files without its test runner. TypeScript is compiled by a tool that the project has.
"use strict";
const { existsSync, readFileSync } = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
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

// From here on, `require` compiles the project's own files, and finds `./a.ts` under the name `./a.js`.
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
    const typed = request.replace(/\.([mc]?)js(x?)$/, ".$1ts$2");
    const isTyped = request.startsWith(".") && parent?.path && existsSync(join(parent.path, typed));
    return resolve.call(this, isTyped ? typed : request, parent, ...rest);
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
