// Has Depone's guard decide each tool call. `depone init --client opencode --hooks --remove` takes this out.
import { spawnSync } from "node:child_process";

const program = "depone-hook";

export const Depone = async ({ directory }) => ({
  "tool.execute.before": async ({ tool, sessionID }, { args }) => {
    const input = JSON.stringify({ tool, sessionID, args, cwd: directory });
    const done = spawnSync(program, ["opencode"], { input, cwd: directory, encoding: "utf8", timeout: 30000 });
    if (done.status !== 0) throw new Error(done.stderr?.trim() || `Depone: the guard did not answer. ${done.error}`);
  },
});
