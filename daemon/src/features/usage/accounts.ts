import {
  AgentdError,
  type Params,
  type Quota,
  type Result,
  type Spent,
  type ThreadUsage,
  totalTokens,
} from "@agentd/protocol";
import { projectOf } from "../../base/project.ts";
import type { Settings } from "../../settings/settings.ts";
import type { ThreadRecord } from "../../store/thread-record.ts";
import type { ThreadStore } from "../../store/thread-store.ts";
import type { TurnStore } from "../../store/turns.ts";
import type { History } from "../history/history.ts";
import type { ModelSum } from "../history/index/spending.ts";
import { groupBy, totalOf } from "./total.ts";

interface Deps {
  settings: Settings;
  threads: ThreadStore;
  turns: TurnStore;
  history: History;
}

/** Says who has spent what, from the agents' own records. */
export class Accounts {
  constructor(private readonly deps: Deps) {}

  async list({ by = "agent", since, timeZone, calls }: Params<"usage/list">): Promise<Result<"usage/list">> {
    const { history } = this.deps;
    if (!calls) await history.catchUp();
    const groups = await this.grouped(by, since ? Date.parse(since) : 0, timeZone, calls);
    const rows = [...groups].map(([group, sums]) => ({ group, ...this.total(sums) }));
    rows.sort((a, b) => (by === "day" ? 0 : totalTokens(b) - totalTokens(a)) || (a.group < b.group ? -1 : 1));
    const message = "The history is still being indexed, so some conversations are missing.";
    const warnings = history.backlog() && [{ code: "INDEX_INCOMPLETE", message }];
    return { rows, total: this.total([...groups.values()].flat()), warnings };
  }

  calls({ since, after }: Params<"usage/calls">): Result<"usage/calls"> {
    return this.deps.history.spending.ids(since ? Date.parse(since) : 0, after);
  }

  async usageOf(thread: ThreadRecord): Promise<ThreadUsage> {
    const spent = await this.spentBy(thread);
    const recorded = this.deps.history.summaryOf(thread);
    const reported = thread.transport === "acp" ? thread.usage : undefined;
    const contextUsed = reported?.contextUsed ?? recorded?.contextUsed;
    const contextSize = reported?.contextSize ?? thread.contextSize ?? recorded?.contextSize ?? 0;
    // A model's usual window says nothing of a larger one that was switched on.
    const fits = contextUsed !== undefined && contextUsed <= contextSize;
    return {
      spent,
      contextUsed,
      contextSize: fits ? contextSize : undefined,
      quota: this.quotaOf(thread, recorded?.quota),
    };
  }

  /** The latest word on its plan, which another thread on the same account may have had. */
  private quotaOf(thread: ThreadRecord, recorded: Quota | undefined): Quota | undefined {
    const sharing = this.deps.threads.live().filter(({ account }) => account && account === thread.account);
    const known = [recorded, ...[thread, ...sharing].map(({ quota }) => quota)].filter((quota) => quota !== undefined);
    return known.sort((a, b) => b.at.localeCompare(a.at))[0];
  }

  /** Undefined where no call is known. */
  async spentBy(thread: ThreadRecord, since?: string): Promise<Spent | undefined> {
    await this.deps.history.refresh(thread);
    const calls = this.callsOf(thread, since);
    return calls.length > 0 ? this.total(calls) : undefined;
  }

  /** With the conversations that it goes on from. */
  async againstBudget(thread: ThreadRecord): Promise<Spent> {
    await this.deps.history.refresh(thread);
    const all = [...(thread.budgetAlsoCovers ?? []), thread];
    const distinct = new Map(all.map((each) => [`${each.agent}:${each.nativeId}`, each]));
    return this.total([...distinct.values()].flatMap((each) => this.callsOf(each)));
  }

  /** A call belongs to the last turn that began before it. */
  byTurn(thread: ThreadRecord): { number: number; spent: Spent }[] {
    const turns = this.beginnings(thread);
    let next = 0;
    const groups = groupBy(this.callsOf(thread), ({ at }) => {
      while ((turns[next]?.at ?? Number.POSITIVE_INFINITY) <= at) next++;
      return turns[next - 1]?.number;
    });
    return [...groups].flatMap(([number, calls]) => (number ? { number, spent: this.total(calls) } : []));
  }

  /**
   * Unless agentd typed its prompt, a turn is seen to begin only once the agent is at work, perhaps after its first call.
   * The agent's record of the prompt is earlier. One that waited for the turn before counts from that one's end.
   */
  private beginnings(thread: ThreadRecord): { number: number; at: number }[] {
    const prompted = this.deps.history.promptTimes(thread);
    return this.deps.turns.of(thread.key).flatMap(({ number, startedAt }, index, turns) => {
      if (!startedAt) return [];
      const rested = Date.parse(turns[index - 1]?.endedAt ?? "") || 0;
      const recorded = Date.parse(prompted.get(number) ?? startedAt);
      return { number, at: Math.min(Date.parse(startedAt), Math.max(recorded, rested)) };
    });
  }

  private callsOf(
    { agent, nativeId }: Pick<ThreadRecord, "agent" | "nativeId">,
    since?: string,
  ): (ModelSum & { at: number })[] {
    return nativeId ? this.deps.history.spending.callsOf(agent, nativeId, since ? Date.parse(since) : 0) : [];
  }

  private total(sums: ModelSum[]): Spent {
    return totalOf(sums, this.deps.settings.current.prices);
  }

  private async grouped(
    by: Params<"usage/list">["by"],
    sinceMs: number,
    timeZone?: string,
    only?: number[],
  ): Promise<Map<string, ModelSum[]>> {
    const { spending } = this.deps.history;
    if (by === "agent") return gather(spending.sums("reader", sinceMs, only), ({ part }) => part);
    if (by === "model") return gather(spending.sums("reader", sinceMs, only), ({ model }) => model);
    if (by === "day") {
      const calendar = calendarOf(timeZone);
      return gather(spending.sums("at", sinceMs, only), ({ part }) => calendar.format(part));
    }
    const projects = new Map<string, string>();
    return gather(spending.sums("conversation", sinceMs, only), async ({ part }) => {
      const spender = spending.spender(part);
      if (!spender) return "unknown";
      const { reader, nativeId, cwd } = spender;
      const thread = this.deps.threads.nameOf(reader, nativeId);
      if (by !== "project") return thread?.key ?? `${reader}:${nativeId}`;
      if (thread || !cwd) return thread?.project ?? "unknown";
      if (!projects.has(cwd)) projects.set(cwd, await projectOf(cwd).catch(() => cwd));
      return projects.get(cwd) ?? cwd;
    });
  }
}

async function gather<Sum>(
  slices: AsyncIterable<Sum[]>,
  groupOf: (sum: Sum) => string | Promise<string>,
): Promise<Map<string, Sum[]>> {
  const groups = new Map<string, Sum[]>();
  for await (const slice of slices) {
    for (const sum of slice) {
      const group = await groupOf(sum);
      const members = groups.get(group) ?? [];
      members.push(sum);
      groups.set(group, members);
    }
  }
  return groups;
}

/** Swedish dates are ISO 8601's. */
function calendarOf(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("sv", { timeZone });
  } catch {
    throw new AgentdError("INVALID_PARAMS", `"${timeZone}" is no time zone. Give one such as "Europe/Paris".`);
  }
}
