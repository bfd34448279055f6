import type { ConversationItem } from "@agentd/protocol";
import { abandonCalls, endTurn, putCall } from "../transcripts/calls.ts";
import { compaction, interruption, promptItem, type Stamp, typeSet } from "../transcripts/items.ts";
import { type Json, object, prose, text } from "../transcripts/json.ts";
import type { Transcript } from "../transcripts/reader.ts";
import { planItem, type ToolItem, type ToolKinds, toolItem } from "../transcripts/tools.ts";
import { callIn } from "./history-usage.ts";

const toolKinds: ToolKinds = {
  execute: ["bash"],
  read: ["read", "list"],
  edit: ["edit", "multiedit", "write"],
  search: ["grep", "glob", "websearch"],
  fetch: ["webfetch"],
};

const statuses = new Map<unknown, ToolItem["status"]>([
  ["pending", "pending"],
  ["completed", "completed"],
  ["error", "failed"],
]);

/** Parts that add nothing to the conversation. */
const bookkeeping = typeSet("agent compaction file patch retry snapshot step-finish step-start subtask");
const refusal = /^(The user (rejected permission|dismissed this question)|Tool execution aborted)/;

/** A message or a part of one. */
export interface Entry extends Stamp {
  data: Json;
}

/** Returns whether it is a reply that will not change again. */
export function readMessage({ data: message, ...stamp }: Entry, parts: Entry[], transcript: Transcript): boolean {
  if (message.role === "user") {
    readPrompt(
      stamp,
      parts.map(({ data }) => data),
      transcript,
    );
    return false;
  }

  const call = callIn(message);
  if (call) transcript.count(call);
  abandonCalls(transcript);
  if (message.summary !== true) for (const part of parts) readPart(part, transcript);
  else if (!message.error) transcript.put(compaction({ ...stamp, id: `${stamp.id}/summary` }));
  const error = object(message.error);
  if (error.name === "MessageAbortedError") transcript.put(interruption(stamp));
  else transcript.put({ kind: "error", ...stamp, text: prose(object(error.data).message ?? error.name) });

  const completed = object(message.time).completed !== undefined;
  const goesOn = message.finish === "tool-calls" && !parts.some(({ data }) => isRefused(data));
  if (completed && !goesOn) endTurn(transcript);
  else transcript.summary.activity = { state: "working" };
  return completed;
}

function readPrompt(stamp: Stamp, parts: Json[], transcript: Transcript): void {
  const { memo, summary } = transcript;
  const typed = prose(parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored));
  const command = text(parts.find((part) => part.type === "subtask")?.command);
  const files = parts.flatMap((part) => (part.type === "file" ? (text(part.filename) ?? "file") : []));
  summary.activity = { state: "working" };
  if (parts.some((part) => part.type === "compaction" && part.overflow)) memo.overflowed = memo.prompt;
  if (!typed && !command && files.length === 0) {
    transcript.passOver(stamp.at);
    return;
  }

  // A prompt that overflowed the context is sent again after the summary.
  const overflowed = text(memo.overflowed);
  const original = overflowed && overflowed !== stamp.id ? transcript.get(overflowed) : undefined;
  if (original?.kind === "user" && typed.startsWith(original.text)) memo.resent = stamp.id;
  if (original) memo.overflowed = undefined;
  if (memo.resent === stamp.id) {
    transcript.passOver(stamp.at);
  } else {
    memo.prompt = stamp.id;
    transcript.put(promptItem(stamp, typed || (command ? `/${command}` : ""), files));
  }
}

function readPart({ data: part, ...stamp }: Entry, transcript: Transcript): void {
  if (part.type === "text")
    transcript.put({ kind: part.synthetic ? "notice" : "agent", ...stamp, text: prose(part.text) });
  else if (part.type === "reasoning") transcript.put({ kind: "thought", ...stamp, text: prose(part.text) });
  else if (part.type === "tool") putCall(transcript, callItem(part, stamp));
  else if (!bookkeeping.has(part.type)) transcript.unknown(`part/${prose(part.type)}`);
}

function isRefused(part: Json): boolean {
  return refusal.test(prose(object(part.state).error));
}

function callItem(part: Json, stamp: Stamp): ConversationItem {
  const state = object(part.state);
  const call = { ...stamp, name: text(part.tool) ?? "tool", input: object(state.input) };
  if (call.name === "todowrite") return planItem(call, call.input.todos);
  const status = object(state.metadata).exit ? "failed" : (statuses.get(state.status) ?? "running");
  return {
    ...toolItem(call, toolKinds),
    status: isRefused(part) ? "cancelled" : status,
    output: text(state.output ?? state.error),
  };
}
