import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

let clock = Date.UTC(2026, 0, 1);

/** Each call is a second later, so that what a test writes last is newest. */
export function tick() {
  clock += 1000;
  return new Date(clock).toISOString();
}

/** A made-up transcript in an agent's format. */
class Transcript {
  constructor(agent, id, path) {
    Object.assign(this, { id, path, key: `${agent}:${id}` });
    mkdirSync(dirname(path), { recursive: true });
  }

  /** Records, or text and bytes as they are. */
  append(...records) {
    const bytes = (record) =>
      typeof record === "string" || Buffer.isBuffer(record) ? record : `${JSON.stringify(record)}\n`;
    appendFileSync(this.path, Buffer.concat(records.map((record) => Buffer.from(bytes(record)))));
    return this;
  }

  turn(prompt, reply = "Done.") {
    return this.append(this.user(prompt), this.agent(reply));
  }
}

export class ClaudeTranscript extends Transcript {
  constructor({ home, project }, { cwd = project, id = randomUUID(), store = join(home, ".claude") } = {}) {
    super("claude", id, join(store, "projects", cwd.replace(/\W/g, "-"), `${id}.jsonl`));
    this.cwd = cwd;
  }

  record(type, content, fields = {}) {
    return { type, uuid: randomUUID(), timestamp: tick(), cwd: this.cwd, message: { content }, ...fields };
  }

  user(text, fields = {}) {
    return this.record("user", text, { origin: { kind: "human" }, entrypoint: "cli", ...fields });
  }

  agent(text, fields = {}) {
    return this.record("assistant", [{ type: "text", text }], fields);
  }
}

export class CodexTranscript extends Transcript {
  constructor({ home, project }, header = {}) {
    const id = randomUUID();
    super("codex", id, join(home, ".codex/sessions/2026/01/01", `rollout-2026-01-01T00-00-00-${id}.jsonl`));
    this.append({ type: "session_meta", payload: { id, cwd: project, source: "cli", ...header } });
  }

  item(type, text) {
    const item = { type, id: randomUUID(), content: [{ type: "text", text }] };
    return { type: "event_msg", timestamp: tick(), payload: { type: "item_completed", item } };
  }

  user(text) {
    return this.item("UserMessage", text);
  }

  agent(text) {
    return this.item("AgentMessage", text);
  }
}

export async function listed(instance, params = { scope: "all" }) {
  return (await instance.call("thread/list", params)).threads.map(({ key }) => key);
}

/** A conversation's last page, as `kind: text` lines. */
export async function said(instance, thread) {
  const { items } = await instance.call("conversation/read", { thread });
  return items.map((item) => `${item.kind}: ${item.text ?? item.title}`);
}

export async function found(instance, query, params = {}) {
  return (await instance.call("history/search", { query, ...params })).hits.map(({ thread }) => thread.key);
}
