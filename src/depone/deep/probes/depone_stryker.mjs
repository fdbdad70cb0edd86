// Lists the mutants that the project's own Stryker makes of some files: node depone_stryker.mjs ORDER ANSWER
// Only its instrumenter is loaded. Stryker's runner would open a port on every interface.
import { readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const order = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const { Instrumenter } = await import(pathToFileURL(order.instrumenter));
const silent = new Proxy({}, { get: () => () => false });
const options = { plugins: null, excludedMutations: [], ignorers: [] };
const answer = {};
for (const [name, content] of Object.entries(order.sources)) {
  try {
    answer[name] = (await new Instrumenter(silent).instrument([{ name, content, mutate: true }], options)).mutants;
  } catch {
    // A file that Stryker cannot parse is left out, and Depone says so.
  }
}
writeFileSync(process.argv[3], JSON.stringify(answer));
