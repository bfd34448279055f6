import { join } from "node:path";
import type { Json } from "./json.ts";
import { readJsonLines } from "./json-lines.ts";
import type { ModelCall, Transcript } from "./reader.ts";
import { Survey } from "./survey.ts";

interface Memo {
  /** Each file's own memo, by its path in the folder. */
  subAgents?: Record<string, Record<string, unknown>>;
}

const deepest = 3;

/** Counts the calls in the logs of a conversation's sub-agents, whose words are not shown. Returns whether that was all. */
export function countSubAgents(
  folder: string,
  transcript: Transcript,
  callIn: (record: Json) => ModelCall | undefined,
): boolean {
  const memo: Memo = transcript.memo;
  return logsIn(folder, "", new Survey()).every((name) => {
    memo.subAgents ??= {};
    memo.subAgents[name] ??= {};
    return readJsonLines(join(folder, name), blank(memo.subAgents[name]), (record) => {
      const call = callIn(record);
      if (call) transcript.count({ ...call, isAside: true });
    });
  });
}

function logsIn(root: string, below: string, survey: Survey): string[] {
  return survey.names(join(root, below)).flatMap((name) => {
    const path = join(below, name);
    if (name.endsWith(".jsonl")) return survey.file(join(root, path)) ? path : [];
    return path.split("/").length < deepest ? logsIn(root, path, survey) : [];
  });
}

/** It keeps only the position. */
function blank(memo: Record<string, unknown>): Transcript {
  const drop = (): undefined => undefined;
  return {
    summary: {},
    memo,
    put: drop,
    get: drop,
    count: drop,
    rewindTo: drop,
    restart: drop,
    undone: drop,
    passOver: drop,
    skipped: drop,
    unknown: drop,
  };
}
