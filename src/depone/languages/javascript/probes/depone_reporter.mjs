// A reporter for `node --test` that writes one line of JSON for each result, with the titles around it.
export default async function* report(events) {
  const titles = new Map();
  for await (const { type, data } of events) {
    // Only here does a file that fails to load say why.
    if (type === "test:stderr") process.stderr.write(data.message);
    if (!["test:start", "test:pass", "test:fail"].includes(type)) continue;
    const path = (titles.get(data.file) ?? []).slice(0, data.nesting);
    path.push(data.name);
    titles.set(data.file, path);
    if (type === "test:start") continue;
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    yield JSON.stringify({
      file: data.file ?? "",
      titles: path,
      failed: type === "test:fail",
      skipped: data.skip !== undefined && data.skip !== false,
      todo: data.todo !== undefined && data.todo !== false,
      group: data.details?.type === "suite",
      failure: error?.failureType ?? "",
      assertion: cause?.code === "ERR_ASSERTION" || cause?.name === "AssertionError",
      message: String(cause?.message ?? cause ?? "").slice(0, 2000),
    }) + "\n";
  }
  yield JSON.stringify({ finished: true }) + "\n";
}
