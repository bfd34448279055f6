import { stripVTControlCharacters } from "node:util";
import { abandonCalls, endTurn } from "../transcripts/calls.ts";
import { compaction, interruption, promptItem, type Stamp } from "../transcripts/items.ts";
import { type Json, object, objects, text, texts } from "../transcripts/json.ts";
import type { Transcript } from "../transcripts/reader.ts";

/** What Claude Code shows in the user's role, but not as a prompt: slash and shell commands, their output, news. */
const markup =
  /^<((?:command|local-command|bash)-[a-z]+|task-notification|teammate-message|user-memory-input)[ >].*<\/\1>/s;
/** What an editor, a hook or Claude Code itself puts before the typed words, for the model alone. */
const leadingNote =
  /^\s*<(ide_[a-z_]+|system-reminder|(?:user-prompt-submit|session-start)-hook|browser_instruction)>.*?<\/\1>/s;
const pasteMarks = /<pasted_content\b[^>]*>\n?|\n?<\/pasted_content\b[^>]*>/g;

/** A record in the user's role that holds no tool's result. */
export function readPrompt(record: Json, stamp: Stamp, transcript: Transcript): void {
  if (record.isMeta === true || record.isCompactSummary === true) return;
  const { content } = object(record.message);
  const blocks = objects(content);
  const pieces = texts([content, ...blocks.map((block) => block.text)]);
  const said = texts(record.promptSource === "typed" ? pieces : pieces.map(withoutNotes)).join("\n");
  const files = blocks.flatMap(({ type }) => (type === "image" || type === "document" ? type : []));
  const origin = object(record.origin).kind;

  if (!said && files.length === 0) {
    transcript.passOver(stamp.at);
  } else if (origin !== "human" && said.startsWith("[Request interrupted by user")) {
    endTurn(transcript);
    transcript.put(interruption(stamp));
  } else if (!origin && said.startsWith("This session is being continued from a previous conversation")) {
    transcript.put(compaction(stamp));
  } else if (markup.test(said)) {
    putNotice(said, stamp, transcript);
    transcript.memo.command = said.startsWith("<command-") ? stamp.id : undefined;
  } else if (origin ? origin !== "human" : said.startsWith("Stop hook feedback:")) {
    putNotice(said, stamp, transcript);
  } else {
    if (record.type === "user") abandonCalls(transcript);
    transcript.summary.activity = { state: "working" };
    transcript.memo.command = undefined;
    transcript.put(promptItem(stamp, said.replace(pasteMarks, "").trim(), files));
  }
}

/** A slash command that the model answers was a prompt. */
export function promoteCommand(transcript: Transcript): void {
  const id = text(transcript.memo.command);
  const command = id ? transcript.get(id) : undefined;
  transcript.memo.command = undefined;
  if (command?.kind !== "notice") return;
  transcript.summary.activity = { state: "working" };
  transcript.put({ ...command, kind: "user" });
}

export function putNotice(said: string, stamp: Stamp, transcript: Transcript): void {
  const plain = stripVTControlCharacters(said)
    .replace(/<command-message>[^<]*<\/command-message>/, "")
    .replace("<bash-input>", "! ")
    .replace(/(?:<\/?[a-z]+(?:-[a-z]+)+(?: [^<>]*)?>\s*)+/g, " ");
  transcript.put({ kind: "notice", ...stamp, text: plain.trim() });
}

function withoutNotes(piece: string): string {
  let rest = piece;
  for (let note = leadingNote.exec(rest); note; note = leadingNote.exec(rest)) {
    rest = rest.slice(note[0].length).trimStart();
  }
  return rest;
}
