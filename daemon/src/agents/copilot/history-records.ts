import { endTurn, putCall, updateCall } from "../transcripts/calls.ts";
import { compaction, interruption, promptItem, type Stamp, typeSet } from "../transcripts/items.ts";
import { type Json, object, objects, prose, text, texts, time } from "../transcripts/json.ts";
import type { Transcript } from "../transcripts/reader.ts";
import { type ToolItem, type ToolKinds, toolItem } from "../transcripts/tools.ts";
import { readUsage } from "./history-usage.ts";

const toolKinds: ToolKinds = {
  execute: ["bash", "local_shell"],
  read: ["view"],
  edit: ["create", "edit", "apply_patch"],
  search: ["grep", "rg", "glob"],
  fetch: ["web_fetch"],
};

/** Events that add nothing to the conversation. */
const bookkeeping = typeSet(`
  assistant.turn_end assistant.turn_start external_tool.requested human_response.recorded session.auto_mode_resolved
  session.autopilot_objective_changed session.binary_asset session.compaction_start session.completion_receipt
  session.context_changed session.context_cleared session.handoff session.mode_changed session.mode_notice_delivered
  session.model_change session.model_deselected session.permission_recovery session.permissions_changed
  session.plan_changed session.remote_steerable_changed session.request_body_compression_disabled
  session.session_limits_changed session.truncation session.usage_checkpoint session.usage_record
  session.workspace_file_changed system.notification tool_search.activated`);
const bookkeepingFamilies = /^(hook|mcp|model|permission|skill|subagent|session\.canvas)\.|\.(fusion|schedule)_/;
const refusals = typeSet("aborted denied interrupted rejected");

const timelineKinds = new Map<unknown, "user" | "agent" | "notice" | "error">([
  ["user", "user"],
  ["copilot", "agent"],
  ["info", "notice"],
  ["error", "error"],
]);

export function readRecord(record: Json, transcript: Transcript, line: string): void {
  const { summary } = transcript;
  const data = object(record.data);
  if (record.type === "session.usage_record") readUsage(record, transcript);
  noteRewind(record, transcript);
  // Sub-agents write to the same file.
  if (record.agentId || data.parentToolCallId) return;
  const stamp = { id: text(record.id) ?? line, at: time(record.timestamp) };
  const call = text(data.toolCallId);
  switch (record.type) {
    case "session.start":
      summary.cwd = text(object(data.context).cwd);
      summary.createdAt ??= stamp.at;
      break;
    case "system.message":
      // Only the system prompt tells a headless run from an interactive one.
      summary.hidden = summary.hidden !== false && prose(data.content).slice(0, 300).includes("non-interactive mode");
      break;
    case "session.import_legacy":
      readTimeline(object(data.legacySession), transcript);
      break;
    case "user.message":
      readUser(data, stamp, transcript);
      break;
    case "assistant.reasoning":
      putThought(prose(data.content), stamp, transcript);
      break;
    case "assistant.message":
      summary.activity = { state: objects(data.toolRequests).length > 0 ? "working" : "idle" };
      putThought(prose(data.reasoningText), { ...stamp, id: `${stamp.id}/thought` }, transcript);
      transcript.put({ kind: "agent", ...stamp, text: prose(data.content) });
      break;
    case "tool.user_requested":
    case "tool.execution_start": {
      const item = callItem({ ...stamp, id: call ?? stamp.id }, data.toolName, data.arguments);
      if (item.title === "ask_user")
        summary.activity = { state: "waiting", for: { kind: "question", summary: item.target ?? item.title } };
      // That tool only sets the word beside the spinner.
      if (item.title !== "report_intent") putCall(transcript, item);
      break;
    }
    case "permission.requested": {
      const request = object(data.permissionRequest);
      const what = texts([request.fullCommandText, request.intention, request.kind])[0] ?? "permission needed";
      summary.activity = { state: "waiting", for: { kind: "permission", summary: what.slice(0, 200) } };
      break;
    }
    case "permission.completed":
      summary.activity = { state: "working" };
      if (prose(object(data.result).kind).startsWith("approved")) break;
      transcript.memo.denied = call;
      updateCall(transcript, call, { status: "cancelled" });
      break;
    case "tool.execution_complete":
      readResult(data, transcript);
      break;
    case "abort":
      endTurn(transcript);
      transcript.put(interruption(stamp));
      break;
    case "session.error":
      endTurn(transcript);
      transcript.put({ kind: "error", ...stamp, text: prose(data.message) });
      break;
    case "session.task_complete":
      endTurn(transcript);
      transcript.put({ kind: "agent", ...stamp, text: prose(data.summary) });
      break;
    case "session.compaction_complete":
      if (data.success !== false) transcript.put(compaction(stamp));
      break;
    case "session.info":
    case "session.warning":
      // What comes before the first prompt is start-up chatter.
      if (summary.firstPrompt) transcript.put({ kind: "notice", ...stamp, text: prose(data.message) });
      break;
    case "session.resume":
    case "session.shutdown":
      endTurn(transcript);
      break;
    default:
      if (!bookkeeping.has(record.type) && !bookkeepingFamilies.test(prose(record.type)))
        transcript.unknown(prose(record.type));
  }
}

/** A rewind cuts the file and then says so, which alone tells it from a file that has lost its end. */
function noteRewind({ type, data, timestamp }: Json, transcript: Transcript): void {
  const { memo } = transcript;
  const at = time(timestamp);
  if (type === "session.info" && object(data).infoType === "rewind") transcript.undone(text(memo.lastAt), at);
  memo.lastAt = at ?? memo.lastAt;
}

/** Until October 2025 a conversation was one document, with the entries of Copilot's own timeline. */
export function readTimeline({ timeline }: Json, transcript: Transcript): void {
  for (const [index, entry] of objects(timeline).entries()) {
    const stamp = { id: text(entry.callId) ?? text(entry.id) ?? `entry-${index}`, at: time(entry.timestamp) };
    const kind = timelineKinds.get(entry.type);
    if (kind) {
      transcript.put({ kind, ...stamp, text: prose(entry.text) });
    } else if (entry.type === "tool_call_requested" || entry.type === "tool_call_completed") {
      const { type = "rejected", log } = object(entry.result);
      const status = type === "success" ? "completed" : refusals.has(type) ? "cancelled" : "failed";
      transcript.put({ ...callItem(stamp, entry.name, entry.arguments), status, output: text(log) });
    } else {
      transcript.unknown(`timeline/${prose(entry.type)}`);
    }
  }
}

/** Skills, schedules, other agents and autopilot write in the user's role too. */
function readUser(data: Json, stamp: Stamp, transcript: Transcript): void {
  const source = text(data.source) ?? "user";
  transcript.summary.activity = { state: "working" };
  if (source.startsWith("skill-") || source === "system" || data.isAutopilotContinuation === true) {
    transcript.passOver(stamp.at);
    return;
  }
  const files = texts(objects(data.attachments).map((file) => file.path ?? file.displayName));
  const isTyped = source === "user" || source.startsWith("command-");
  const said = prose(data.content);
  transcript.put(isTyped ? promptItem(stamp, said, files) : { kind: "notice", ...stamp, text: said });
}

/** Some versions record a thought both on its own and in its message. */
function putThought(thought: string, stamp: Stamp, transcript: Transcript): void {
  if (!thought) return;
  const { memo } = transcript;
  const last = transcript.get(prose(memo.thought));
  if (last?.kind === "thought" && last.text === thought) return;
  memo.thought = stamp.id;
  transcript.put({ kind: "thought", ...stamp, text: thought });
}

function callItem(stamp: Stamp, tool: unknown, given: unknown): ToolItem {
  const input = typeof given === "string" ? { command: given } : object(given);
  if (tool !== "str_replace_editor") return toolItem({ ...stamp, name: text(tool) ?? "tool", input }, toolKinds);
  // One tool once did what `view`, `create` and `edit` do now.
  const { command, ...rest } = input;
  return toolItem(
    { ...stamp, name: command === "view" || command === "create" ? command : "edit", input: rest },
    toolKinds,
  );
}

function readResult(data: Json, transcript: Transcript): void {
  const [id, error] = [prose(data.toolCallId), object(data.error)];
  const output = prose(object(data.result).content ?? error.message).replace(/\n?<shellId: [^>]*>$/, "");
  const hasFailed = data.success === false || Boolean(object(data.shellExecution).exitCode);
  const failure = refusals.has(error.code) || transcript.memo.denied === id ? "cancelled" : "failed";
  if (!data.isUserRequested) transcript.summary.activity = { state: "working" };
  updateCall(transcript, id, { status: hasFailed ? failure : "completed", output });
}
