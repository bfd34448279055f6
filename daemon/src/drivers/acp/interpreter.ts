import { credentialsAdvice } from "../../agents/credentials.ts";
import { causeOfStatus, type Refusal, refusalIn } from "../../agents/refusals.ts";
import { fieldsOf } from "../../base/fields.ts";
import type { AcpEntry } from "../../link/acp.ts";
import type { ExitEntry, Journaled, ProcessEntry } from "../../link/link.ts";
import { describeExit } from "../../runs/exit.ts";
import type { KeyStore } from "../../settings/secrets/keys.ts";
import type { AcpConversations } from "../../store/acp-conversations.ts";
import type { OfferStore, Offers } from "../../store/offers.ts";
import type { ThreadQueries } from "../../store/thread-queries.ts";
import { forget } from "./calls.ts";
import type { Findings } from "./look-up.ts";
import type { AcpStep } from "./memory.ts";
import { revised, withCurrent } from "./offers.ts";
import type { OpenRequest } from "./open-request.ts";
import { reportOffers, reportState } from "./report.ts";
import type { Described } from "./request-detail.ts";
import { completeOrGiveUp, readRequest, waitingFor } from "./requests.ts";
import { Transcriber } from "./transcriber.ts";
import { readEnding, type TurnEnding } from "./turn-endings.ts";
import { readAside, readUpdate, type UpdateContext } from "./updates.ts";

type Entry<Type> = Journaled<Extract<AcpEntry, { type: Type }>> & Findings;

const longestOffers = 2 * 1024 * 1024;

/** Turns one batch of a runner's journal into conversation items and facts about the thread. */
export class Interpreter {
  private readonly transcriber: Transcriber;
  private readonly context: UpdateContext;

  constructor(
    private readonly step: AcpStep,
    private readonly deps: { keys: KeyStore; conversations: AcpConversations; threads: ThreadQueries },
    private readonly offers: OfferStore,
  ) {
    const { memory, run, observe } = step;
    this.transcriber = new Transcriber(deps.conversations, run.thread.key, run.id, memory.pen);
    const reviseOffers = this.reviseOffers.bind(this);
    this.context = {
      memory,
      run,
      observe,
      behaviour: run.agent.behaviour.acp,
      transcriber: this.transcriber,
      redact: (text) => deps.keys.redact(text),
      reviseOffers,
    };
  }

  read(entries: Journaled<AcpEntry | ProcessEntry>[]): void {
    for (const entry of entries) {
      this.transcriber.at = new Date(entry.at).toISOString();
      this.step.observe.seenAt(entry.at);
      this.readEntry(entry);
    }
    this.transcriber.flush();
  }

  /** Reads no more of an entry than the thread needs to go on. */
  skip(entry: Journaled<AcpEntry | ProcessEntry>): void {
    const { memory, observe } = this.step;
    this.transcriber.at = new Date(entry.at).toISOString();
    observe.seenAt(entry.at);
    switch (entry.type) {
      case "updates":
      case "notified":
        forget(memory.calls);
        this.transcriber.add({
          kind: "error",
          text: "A message of the agent's was skipped: agentd could not read it.",
        });
        break;
      case "ended":
        this.endTurn(
          entry,
          readEnding(entry, memory.turn ?? {}, () => ""),
        );
        break;
      default:
        this.readEntry(withoutAgentsWords(entry));
    }
    this.transcriber.flush();
  }

  /** By id: what is known now of the requests that are held back. */
  completeRequests(described: Map<OpenRequest["id"], Described | undefined>): void {
    const { memory } = this.step;
    memory.requests = memory.requests.map((request) =>
      described.has(request.id) ? completeOrGiveUp(request, described.get(request.id), this.context) : request,
    );
    this.reportState();
  }

  private readEntry(entry: Journaled<AcpEntry | ProcessEntry>): void {
    const { memory, observe } = this.step;
    switch (entry.type) {
      case "updates":
        for (const update of entry.updates) readUpdate(update, this.context);
        break;
      case "opened":
        this.opened(entry);
        break;
      case "unauthorized":
        this.needCredentials(entry.error.message, entry.position);
        this.reportState();
        break;
      case "prompted":
        this.prompted(entry);
        break;
      case "ended":
        this.ended(entry);
        break;
      case "asked":
        memory.requests.push(readRequest(entry, this.context));
        this.reportState();
        break;
      case "approved":
        observe.approvedUnasked(waitingFor(readRequest(entry, this.context), this.step.run.id));
        break;
      case "settled":
        memory.requests = memory.requests.filter(({ id }) => id !== entry.id);
        this.reportState();
        break;
      case "configured":
        this.configured(entry);
        break;
      case "notified":
        this.notified(entry);
        break;
      case "fault":
        if (entry.lostUpdate) forget(memory.calls);
        this.transcriber.add({ kind: "error", text: entry.message });
        observe.notice({ code: "AGENT_FAULT", message: entry.message });
        break;
      case "exited":
        this.exited(entry);
    }
  }

  private opened({ sessionId, session, promptCapabilities }: Entry<"opened">): void {
    const { memory, run, observe } = this.step;
    const { image, embeddedContext } = fieldsOf(promptCapabilities);
    memory.takes = { images: image === true, files: embeddedContext === true };
    memory.phase = "configuring";
    this.takeOverTerminalText();
    // An agent that numbers its sessions anew in each process would make this thread pass for an earlier one.
    const holder = memory.isUnused ? this.deps.threads.byNativeId(run.thread.agent, sessionId) : undefined;
    if (!holder || holder.discovered) observe.identified(sessionId);
    this.reviseOffers(({ commands }) => revised({ commands }, session));
  }

  /** For an agent without a transcript it is the only record of the turns in the terminal, unless those were replayed. */
  private takeOverTerminalText(): void {
    const { key } = this.step.run.thread;
    const text = this.deps.threads.earlierText(key);
    if (!text) return;
    if (!this.step.memory.pen.hasPrompt) this.transcriber.add({ kind: "raw", type: "screen", text });
    this.deps.conversations.supersedeTerminalText(key);
  }

  private notified({ method, params }: Entry<"notified">): void {
    const { memory, run } = this.step;
    if (memory.turn && this.context.behaviour?.isRetryingKey?.(method, params)) memory.turn.keyWasRejected = true;
    const aside = this.context.behaviour?.asideInNotification?.(method, params);
    if (aside) readAside(aside, this.context);
    const nativeId = run.agent.behaviour.acpDialect?.conversationIn?.(method, params);
    if (nativeId !== undefined && nativeId !== run.thread.nativeId) this.movedTo(nativeId);
  }

  /** The agent has begun another conversation, as after `/clear`, and the run goes to that one's thread. */
  private movedTo(nativeId: string): void {
    const { memory, run, observe } = this.step;
    const offers = this.offers.get(run.thread.key);
    this.transcriber.flush();
    observe.identified(nativeId);
    this.transcriber.moveTo(run.thread.key, memory.turn !== undefined);
    memory.calls = undefined;
    this.reviseOffers(() => offers);
  }

  private configured({ change: { setting, value }, result }: Entry<"configured">): void {
    if (setting === "mode") this.step.memory.modeQuestion = undefined;
    this.reviseOffers((offers) => revised(setting === "option" ? offers : withCurrent(offers, setting, value), result));
    this.reportState();
  }

  private prompted({ id, at, text, attachments }: Entry<"prompted">): void {
    const { memory, observe } = this.step;
    const { agent } = this.step.run;
    const isForModel = agent.isBuiltIn && !this.step.run.prompt(id)?.raw && !agent.behaviour.isCommand(text);
    memory.turn = { promptId: id, sentAt: at, unheard: isForModel ? {} : undefined };
    const firstItem = this.transcriber.beginTurn(text, attachments);
    observe.promptSent(id);
    observe.promptTaken(id);
    this.transcriber.flush();
    observe.working("acp", { firstItem });
    this.reportState();
  }

  private ended(entry: Entry<"ended">): void {
    const ending = readEnding(entry, this.step.memory.turn ?? {}, () => this.transcriber.reply());
    this.followMove();
    if (entry.cwd) this.step.observe.workingIn(entry.cwd);
    this.endTurn(entry, ending, ending.error && !ending.keyWasRejected ? this.refusal(ending.error, entry) : {});
  }

  private endTurn(entry: Entry<"ended">, ending: TurnEnding, refusal: Refusal = {}): void {
    const { memory, observe } = this.step;
    const { outcome, error, keyWasRejected } = ending;
    memory.turn = undefined;
    if (memory.calls) memory.calls.open = [];
    if (outcome !== "finished") this.transcriber.cancelTools();
    if (error && !this.transcriber.reply().includes(error)) this.transcriber.add({ kind: "error", text: error });
    this.transcriber.endTurn();
    this.transcriber.flush();
    observe.turnEnded(outcome, { error, reply: memory.pen.reply, ...refusal });
    if (outcome === "finished") memory.isUnused = false;
    if (memory.isUnused && this.context.behaviour?.forgetsUnfinishedTurns) observe.changed({ hadTurn: undefined });
    if (keyWasRejected) this.needCredentials("its key or login is missing or was rejected", entry.position);
    this.reportState();
  }

  private followMove(): void {
    const { memory, run, observe } = this.step;
    const movedBy = run.agent.behaviour.acpDialect?.movedBy;
    const cwd = movedBy?.(run.prompt(memory.turn?.promptId ?? "")?.text ?? "", () => this.transcriber.reply());
    if (cwd) observe.workingIn(cwd);
  }

  private refusal(error: string, { at, error: answer, refusal: recorded }: Entry<"ended">): Refusal {
    const { memory } = this.step;
    const resetsAt = memory.resetsAt && Date.parse(memory.resetsAt) > at ? memory.resetsAt : undefined;
    return refusalIn(error, at, recorded ?? { cause: causeOfStatus(answer?.code), resetsAt });
  }

  private exited(exit: ExitEntry): void {
    this.transcriber.cancelTools();
    if (!this.step.memory.turn) return;
    this.transcriber.markCut();
    const stderr = exit.tail ? ` Its stderr ends with:\n${exit.tail}` : "";
    const cause = this.step.run.isEnding ? "the agent was stopped." : `${describeExit(exit)}.${stderr}`;
    this.transcriber.add({ kind: "error", text: `The turn was cut: ${cause}` });
    this.transcriber.endTurn();
  }

  private needCredentials(cause: string, position: number): void {
    const { memory, run } = this.step;
    const summary = `${run.agent.definition.name} cannot go on (${cause}): ${credentialsAdvice(run.agent, "update")}.`;
    memory.keyProblem = { id: `${run.id}-key-${position}`, kind: "auth", summary };
  }

  /** The items go first, so that a client already has the tool call that a request is about. */
  private reportState(): void {
    this.transcriber.flush();
    reportState(this.step);
  }

  private reviseOffers(revise: (offers: Offers) => Offers): void {
    const { key } = this.step.run.thread;
    const offers = revise(this.offers.get(key));
    if (JSON.stringify(offers).length > longestOffers) throw new RangeError("It offers too many choices.");
    this.offers.set(key, offers);
    reportOffers(this.step, offers);
  }
}

/** A request is then unreadable, and can only be denied. */
function withoutAgentsWords(entry: Journaled<AcpEntry | ProcessEntry>): Journaled<AcpEntry | ProcessEntry> {
  if (entry.type === "asked" || entry.type === "approved") return { ...entry, params: {} };
  if (entry.type === "opened") return { ...entry, session: {} };
  return entry.type === "configured" ? { ...entry, result: {} } : entry;
}
