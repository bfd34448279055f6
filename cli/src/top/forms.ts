import { basename } from "node:path";
import type { Thread } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";
import { oneLine } from "../render/safe.ts";
import { shortKey } from "../render/thread.ts";
import { widthOf } from "../render/width.ts";
import { homePath } from "../render/words.ts";
import { launching } from "../threads/launch.ts";
import { Editor } from "../tui/editor.ts";
import type { Hint } from "../tui/layout.ts";

/** A line of input at the foot of the dashboard. */
export interface Form {
  editor: Editor;
  label(): string;
  /** What Enter does. */
  verb: string;
  hints?: Hint[];
  /** Its own keys, besides the editor's. */
  keys?: Map<string, () => void>;
  submit(text: string): Promise<{ select?: string; news?: string }>;
}

const pathColumns = 24;

export function sendForm(cli: Cli, { key: thread, waitingFor, capabilities }: Thread): Form {
  const verb = capabilities.answer ? "answer" : "send";
  return {
    editor: new Editor(),
    label: () => `${verb} ${shortKey(thread)}`,
    verb,
    async submit(text) {
      if (text.trim() === "") return {};
      if (capabilities.answer) await cli.request("thread/answer", { thread, request: waitingFor?.id, text });
      else await cli.insist("prompt/send", { thread, text, id: crypto.randomUUID() });
      return {};
    },
  };
}

/** The user can cycle through the agents, beginning with the default one, and through the directories. */
export function newThreadForm(cli: Cli, agents: string[], directories: string[]): Form {
  const agentRing = [undefined, ...agents];
  const directoryRing = [...new Set(directories)];
  const turn = <T>(ring: T[]): void => void ring.push(...ring.splice(0, 1));
  return {
    editor: new Editor(),
    label: () => `new ${oneLine(agentRing[0] ?? "thread")} in ${shortPath(directoryRing[0] ?? cli.cwd)}`,
    verb: "start",
    hints: [
      ["tab", "agent"],
      ["shift-tab", "directory"],
    ],
    keys: new Map([
      ["tab", () => turn(agentRing)],
      ["shift-tab", () => turn(directoryRing)],
    ]),
    async submit(text) {
      const { thread, warnings } = await cli.request("thread/start", {
        ...launching(cli),
        agent: agentRing[0],
        cwd: directoryRing[0] ?? cli.cwd,
        prompt: text.trim() === "" ? undefined : text,
      });
      return { select: thread.key, news: warnings?.map(({ message }) => message).join(" ") };
    },
  };
}

/** A label has little room, and directories differ at their ends. */
function shortPath(directory: string): string {
  const path = homePath(directory);
  return widthOf(path) > pathColumns ? `…/${oneLine(basename(directory))}` : path;
}

export function filterForm(filter: Editor): Form {
  return { editor: filter, label: () => "filter", verb: "keep", submit: async () => ({}) };
}
