// Has Depone's guard decide each tool call, and has Depone check each turn's change.
// `depone init --client opencode --hooks --remove` takes this out.
import { spawn, spawnSync } from "node:child_process";

const program = "depone-hook";
// `opencode run` exits as soon as its agent is idle, so nothing can send that agent back.
const exitsWhenIdle = process.argv.slice(1, 3).includes("run");

export const Depone = async ({ client, directory }) => {
  const parents = new Map();
  const cutShort = new Set();
  const speakers = new Map();

  // What a subagent does counts for the session that started it.
  const mainSession = (id) => (parents.has(id) ? mainSession(parents.get(id)) : id);
  const payload = (id, fields) => JSON.stringify({ sessionID: mainSession(id), cwd: directory, ...fields });
  const runNow = (words, input, timeout) =>
    spawnSync(program, ["opencode", ...words], { input, cwd: directory, encoding: "utf8", timeout });

  // Unlike runNow, this leaves OpenCode free to answer its user meanwhile.
  const runBeside = (words, input) =>
    new Promise((resolve) => {
      const hook = spawn(program, ["opencode", ...words], { cwd: directory, stdio: ["pipe", "pipe", "ignore"] });
      const chunks = [];
      hook.stdout.on("data", (chunk) => chunks.push(chunk));
      hook.on("error", () => resolve(""));
      hook.on("close", () => resolve(Buffer.concat(chunks).toString()));
      hook.stdin.on("error", () => {});
      hook.stdin.end(input);
    });

  const checkTurn = async (id) => {
    if (exitsWhenIdle) {
      const reply = JSON.parse(runNow(["stop"], payload(id, { final: true })).stdout || "{}");
      if (reply.systemMessage) console.error(reply.systemMessage);
      return;
    }
    const reply = JSON.parse((await runBeside(["stop"], payload(id, {}))) || "{}");
    if (reply.reason) {
      const parts = [{ type: "text", text: reply.reason }];
      await client.session.promptAsync({ path: { id }, body: { ...speakers.get(id), parts } });
    } else if (reply.systemMessage) {
      await client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning", duration: 30000 } });
    }
  };

  return {
    "chat.message": async ({ sessionID, agent, model }, { parts }) => {
      if (parents.has(sessionID)) return;
      cutShort.delete(sessionID);
      speakers.set(sessionID, { agent, model });
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      await runBeside(["prompt"], payload(sessionID, { prompt: texts.join("\n") }));
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const done = runNow([], payload(sessionID, { tool, args }), 30000);
      if (done.status !== 0) throw new Error(done.stderr?.trim() || `Depone: the guard did not answer. ${done.error}`);
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.error") {
        cutShort.add(properties.sessionID);
      } else if (type === "session.idle" && !parents.has(properties.sessionID) && !cutShort.has(properties.sessionID)) {
        await checkTurn(properties.sessionID);
      }
    },
  };
};
