import { beginTurn } from "../transcripts/calls.ts";
import { promptItem, type Stamp } from "../transcripts/items.ts";
import { type Json, objects, prose, text } from "../transcripts/json.ts";
import type { Transcript } from "../transcripts/reader.ts";
import { lastPrompt, noteContext, notePrompt, noteShown, openingOf } from "./history-rewind.ts";

const openingContext = /^(<session_context>|This is the Gemini CLI\. We are setting up the context)/;
/** What Gemini says in the user's role. */
const stock = new RegExp(
  `^(${[
    "<state_snapshot>",
    "<hook_context>",
    "\\[Function Response: ",
    "System: (Please continue|Potential loop)",
    "Here is (the user's editor context as|a summary of changes in the user's editor context)",
  ].join("|")})`,
);
const addedContext = /\s*(<hook_context>|--- Content from referenced files ---).*/s;
const steering = /^User (?:steering update|hints):\n<user_input>\n(.*)\n<\/user_input>/s;
const shellCommand =
  /^I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```$/s;

/** `id` is the message's. */
export function readPrompt({ content, displayContent }: Json, { id, at }: Stamp, transcript: Transcript): void {
  const sent = text(objects(content)[0]?.text) ?? prose(content);
  const typed = displayContent ? prose(displayContent) : prose(content).replace(addedContext, "");
  if (openingContext.test(sent)) noteContext(id, transcript);

  const prompt = { id, shownAs: id, sent: openingOf(sent), typed: openingOf(typed) };
  const last = lastPrompt(transcript);
  // When Gemini or a hook urges the model on, that message bears the words of the turn's prompt.
  const isUrging = displayContent && last?.typed === prompt.typed && last.sent !== prompt.sent;
  if (!typed || last?.id === id) return;
  if (isUrging || openingContext.test(sent) || stock.test(typed)) {
    transcript.passOver(at);
    return;
  }
  notePrompt(prompt, transcript);
  noteShown(id, transcript);

  const stamp = { id: `${id}/text`, at };
  const [, target, output] = shellCommand.exec(typed) ?? [];
  if (target) {
    transcript.put({
      kind: "tool",
      ...stamp,
      title: "shell",
      toolKind: "execute",
      status: "completed",
      target,
      output,
    });
  } else {
    beginTurn(transcript);
    transcript.put(promptItem(stamp, steering.exec(typed)?.[1] ?? asReceived(typed, sent)));
  }
}

/** Gemini shows a prompt as it was typed, also where it has put a file's name in place of what followed an `@`. */
function asReceived(typed: string, sent: string): string {
  return typed.includes("@") && !typed.startsWith("/") ? sent.replace(addedContext, "") || typed : typed;
}
