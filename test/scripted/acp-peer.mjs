// The agent's end of an ACP connection. It is not the SDK's, because a scripted agent must be able to break the rules.
import { once } from "node:events";
import { createInterface } from "node:readline";

export class RpcError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const pending = new Map();
let nextId = 0;

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

export const notify = (method, params) => send({ method, params });

/** Resolves once all that was sent has left this process. */
export const flushed = () => new Promise((resolve) => process.stdout.write("", resolve));

export async function keepPace() {
  if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
}

/** Aborting `signal` withdraws the request. */
export function request(method, params, signal) {
  const id = `agent-${nextId++}`;
  send({ id, method, params });
  signal?.addEventListener("abort", () => notify("$/cancel_request", { requestId: id }));
  return new Promise((resolve) => pending.set(id, resolve));
}

/** Answers with `handle(method, params)` until stdin closes. */
export function serve(handle) {
  createInterface({ input: process.stdin })
    .on("close", () => process.exit(0))
    .on("line", async (line) => {
      const { id, method, params, result } = JSON.parse(line);
      if (!method) return pending.get(id)?.(result);
      try {
        const reply = await handle(method, params);
        if (id !== undefined) send({ id, result: reply });
      } catch ({ code = -32603, message }) {
        send({ id, error: { code, message } });
      }
    });
}
