import { AgentdError, type Result, type Thread } from "@agentd/protocol";
import type { Cli } from "../frame/cli.ts";
import { oneLine } from "../render/safe.ts";
import { withSpinner } from "../render/spinner.ts";
import { shortKey } from "../render/thread.ts";

type Done = Result<"thread/stop" | "thread/delete">;

/**
 * Does one thing to each thread, after all have been found, so that a typo changes nothing.
 * One failure does not hold up the others.
 */
export async function forEachThread(
  cli: Cli,
  refs: string[],
  pastTense: string,
  act: (key: string) => Promise<Done>,
): Promise<void> {
  const results: object[] = [];
  const failures: { key: string; error: AgentdError }[] = [];
  for (const { key } of await resolveAll(cli, refs)) {
    try {
      const done = await withSpinner(`Waiting for ${shortKey(key)}`, act(key));
      cli.warn(done.warnings);
      results.push("thread" in done ? { ...done.thread, warnings: done.warnings } : done);
      if (!cli.json) cli.write(`${pastTense} ${oneLine(key)}.`);
    } catch (error) {
      if (!(error instanceof AgentdError)) throw error;
      failures.push({ key, error });
      if (!cli.json) cli.fail(error);
    }
  }
  if (!cli.json) return;

  const [first] = failures;
  if (!first) return cli.print(oneOrAll(refs, results), () => "");
  const failed = failures.map(({ key, error: { code, message } }) => ({ key, code, message }));
  throw new AgentdError(first.error.code, first.error.message, { ...first.error.details, failed });
}

/** The threads in the order given, each once. */
export async function resolveAll(cli: Cli, refs: string[]): Promise<Thread[]> {
  const threads = await Promise.all(refs.map((ref) => cli.thread(ref)));
  return [...new Map(threads.map((thread) => [thread.key, thread])).values()];
}

/** One THREAD argument gives an object, and several give an array. */
export function oneOrAll<T>(refs: string[], results: T[]): T | T[] | undefined {
  return refs.length === 1 ? results[0] : results;
}
