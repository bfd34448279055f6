import { AgentdError, type Thread, type ThreadState } from "@agentd/protocol";
import { argumentList, defineCommand, flag, repeatedOption } from "../frame/command.ts";
import { exitCodes } from "../frame/exit-codes.ts";
import { oneOf, threadRef } from "../frame/values.ts";
import { oneLine } from "../render/safe.ts";
import { alignColumns } from "../render/table.ts";
import { howItEnded, requestAndRemedy, shortKey, threadStates } from "../render/thread.ts";
import { plural } from "../render/words.ts";
import { oneOrAll, resolveAll } from "../threads/each.ts";
import { deadline, requestAnnouncer, timeoutOption, watchThreads } from "../threads/watch.ts";

export const wait = defineCommand({
  name: "wait",
  summary: "Wait until threads are done, need you or reach a state",
  details:
    "Without --until, a thread is done once it is at rest with nothing queued (exit code 0), needs you (6) or has " +
    "failed or stopped with work undone (1). With --until, a thread that ends in another state ends the wait too, as an error.",
  params: {
    refs: argumentList(threadRef, "One or more threads"),
    until: repeatedOption(oneOf(threadStates, "STATE"), `One of ${threadStates.join(", ")}; repeatable`),
    any: flag("Return for the first thread, not the last"),
    timeout: timeoutOption,
  },
  examples: [
    ["agentctl wait . --timeout 30m", "Wait for the work to end"],
    ["agentctl wait --any $(agentctl list -q --state working)", "Print whichever is done first"],
    ["agentctl wait . --until waiting", "Wait for a question or a permission request"],
  ],
  async run({ refs, until, any, timeout }, cli) {
    const signal = deadline(timeout);
    const threads = await resolveAll(cli, refs);
    const latest = new Map(threads.map((thread) => [thread.key, thread]));
    const verdicts = new Map<string, Verdict>();
    const isOver = (): boolean => verdicts.size >= (any ? 1 : threads.length);
    const announce = requestAnnouncer(cli);

    for await (const { origin, thread } of watchThreads(cli, threads, signal)) {
      if (verdicts.has(origin)) continue;
      latest.set(origin, thread);
      const verdict = until.length > 0 ? inState(thread, until) : atRest(thread);
      if (verdict) verdicts.set(origin, verdict);
      else announce(thread);
      if (isOver()) break;
    }
    if (!isOver()) throw timedOut([...latest].flatMap(([origin, thread]) => (verdicts.has(origin) ? [] : [thread])));

    const ended = threads.flatMap(({ key }) => verdicts.get(key) ?? []);
    const results = ended.map(({ thread, error }) => ({
      ...thread,
      error: error && { code: error.code, message: error.message },
    }));
    cli.print(any ? results[0] : oneOrAll(refs, results), () =>
      alignColumns(results.map(({ key, state }) => [oneLine(key), state])).join("\n"),
    );
    const errors = ended.flatMap(({ error }) => error ?? []);
    for (const { message } of errors) cli.note(message);
    if (errors.length > 0) cli.exitCode = Math.min(...errors.map(({ kind }) => exitCodes[kind]));
  },
});

interface Verdict {
  thread: Thread;
  error?: AgentdError;
}

function atRest(thread: Thread): Verdict | undefined {
  const { state, stopReason, queued } = thread;
  if (state === "waiting") return { thread, error: new AgentdError("NEEDS_USER", requestAndRemedy(thread)) };
  if (state === "failed" || stopReason === "interrupted" || (state === "stopped" && queued)) return ended(thread);
  return state === "stopped" || (state === "idle" && !queued) ? { thread } : undefined;
}

function inState(thread: Thread, wanted: ThreadState[]): Verdict | undefined {
  const { state, stopReason } = thread;
  if (wanted.includes(state)) return { thread };
  // A suspended thread is an idle one that anyone's next prompt will wake.
  if (state === "stopped" && stopReason === "suspended") return wanted.includes("idle") ? { thread } : undefined;
  return state === "stopped" || state === "failed" ? ended(thread) : undefined;
}

function ended(thread: Thread): Verdict {
  const message = `${howItEnded(thread)} See "agentctl show ${shortKey(thread.key)}".`;
  return { thread, error: new AgentdError(thread.state === "failed" ? "THREAD_FAILED" : "THREAD_NOT_LIVE", message) };
}

function timedOut(pending: Thread[]): AgentdError {
  const states = pending.map(
    ({ key, state, queued }) => `${shortKey(key)} is ${state}${queued ? ` with ${plural(queued, "open prompt")}` : ""}`,
  );
  return new AgentdError("TIMEOUT", `Timed out: ${states.join(", ")}.`, { threads: pending });
}
