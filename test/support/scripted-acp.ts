import { fileURLToPath } from "node:url";
import { hasEnded } from "@agentd/protocol";
import { scriptedAgent } from "./scripted.ts";

export const acpAgent = fileURLToPath(new URL("../scripted/acp-agent.mjs", import.meta.url));

/** The scripted agent's definition with both transports. `acpFlags` go to the ACP agent, such as `--plain`. */
export function scriptedAcpAgent({ acpFlags = "", ...overrides } = {}) {
  return scriptedAgent({ acpCommand: `node '${acpAgent}' ${acpFlags}`.trim(), ...overrides });
}

/** Sends a prompt, and gives it with its reply once it has ended. */
export async function converse(instance, thread, text, options = {}) {
  const { prompt } = await instance.call("prompt/send", { thread, text, ...options });
  return promptEnded(instance, prompt.id);
}

export async function promptEnded(instance, id) {
  await instance.event(({ prompt }) => prompt?.id === id && hasEnded(prompt), { timeout: 120_000 });
  const { prompt, reply } = await instance.call("prompt/get", { id, reply: true });
  return { ...prompt, reply };
}

export async function conversationOf(instance, thread) {
  return (await instance.call("conversation/read", { thread })).items;
}

export async function noticesOf(instance) {
  return (await instance.events()).filter(({ type }) => type === "thread.notice").map(({ notice }) => notice);
}
