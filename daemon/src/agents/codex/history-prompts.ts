import { promptItem, type Stamp } from "../transcripts/items.ts";
import type { Transcript } from "../transcripts/reader.ts";

interface Memo {
  /** The ids of the latest prompts. */
  prompts?: string[];
}

const mostPrompts = 200;

/** What Codex says in the user's role. Only older rollouts leave it unmarked. */
const context = /^(<(environment_context|user_instructions)>|# AGENTS\.md instructions for )/;
/** Codex's editor extension and app put the open tabs, the selection and the like under headings before this one. */
const requestHeading = /^## My request(?: for Codex)?:\s*/m;

export function putPrompt(stamp: Stamp, said: string, files: string[], transcript: Transcript): void {
  if (context.test(said)) {
    const [, tagged, plain] = /<cwd>(.+?)<\/cwd>|^Current working directory: (.+)$/m.exec(said) ?? [];
    transcript.summary.cwd ??= tagged ?? plain;
    transcript.passOver(stamp.at);
    return;
  }
  const memo: Memo = transcript.memo;
  const typed = said.trimStart().startsWith("#") ? (said.split(requestHeading).at(-1) ?? said) : said;
  memo.prompts = [...(memo.prompts ?? []).slice(1 - mostPrompts), stamp.id];
  transcript.put(promptItem(stamp, typed, files));
}

/** Before a rewind began a file of its own, it said how many turns it undid. */
export function rollBack(turns: unknown, transcript: Transcript): void {
  const { prompts = [] }: Memo = transcript.memo;
  const [first] = typeof turns === "number" && turns >= 1 ? prompts.splice(-turns) : [];
  if (first) transcript.rewindTo(first);
}
