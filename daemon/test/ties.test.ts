import { rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ClaudeTranscript } from "../../test/support/transcripts.ts";
import { Timeline } from "../src/features/history/conversation/timeline.ts";
import { IndexedTranscript } from "../src/features/history/index/indexed-transcript.ts";
import { Tying } from "../src/features/history/turns/tying.ts";
import { AcpConversations } from "../src/store/acp-conversations.ts";
import { EventLog } from "../src/store/event-log.ts";
import { PromptStore } from "../src/store/prompts.ts";
import { newRecord } from "../src/store/thread-record.ts";
import { ThreadStore } from "../src/store/thread-store.ts";
import { TranscriptTies } from "../src/store/transcript-ties.ts";
import { TurnStore } from "../src/store/turns.ts";
import { world } from "./history-world.ts";
import { emptyStore } from "./store.ts";

/** A thread and its agent's transcript. Every time that agentd notes is earlier than the one before. */
function conversation(here = world()) {
  const db = emptyStore();
  const events = new EventLog({ db });
  const conversations = new AcpConversations(db);
  const turns = new TurnStore({ db, events, conversations });
  const threads = new ThreadStore({ db, events, turns, capabilitiesOf: () => ({}) });
  const prompts = new PromptStore({ db, events, threads });
  const deps = { db, turns, prompts, conversations, ties: new TranscriptTies(db) };
  const chat = new ClaudeTranscript(here).append({ type: "mode" });
  const { key } = threads.create(newRecord(chat.key, "/", "/", "terminal"));
  let hour = 0;
  const now = () => new Date(Date.UTC(2026, 5, 1, hour--)).toISOString();
  const transcript = () => new IndexedTranscript(here.index, here.read("claude", chat.id));
  const tying = () =>
    new Tying({ ...deps, agents: { find() {} }, keys: { redact: (text) => text } }, threads.get(key), transcript());

  return {
    chat,
    look: (written = 0) => tying().advance(written),
    launch(transport) {
      threads.advance(key, "stop");
      tying().advance(Number.POSITIVE_INFINITY);
      tying().mark();
      threads.advance(key, "launch", { transport });
    },
    stop: () => threads.advance(key, "stop"),
    record: (prompt, reply) => chat.turn(prompt, reply).append({ type: "system", subtype: "turn_duration" }),
    /** Without a prompt, it is typed by hand. */
    turn(prompt, { outcome = "finished", reply } = {}) {
      const { transport } = threads.get(key);
      const firstItem = transport === "acp" ? now() : undefined;
      const put = (kind, id, text) => conversations.write(key, [{ op: "put", item: { kind, id, at: now(), text } }]);
      if (firstItem) put("user", firstItem, prompt);
      if (firstItem) put("agent", now(), reply);
      const promptId = prompt && prompts.add(key, { text: prompt }).id;
      const startedBy = prompt ? "client" : "terminal";
      turns.begin({ thread: key, transport, startedAt: now(), firstItem, prompt, promptId, startedBy });
      turns.end(key, { outcome, endedAt: now() });
      return promptId;
    },
    altered: (id) => prompts.find(id).altered,
    turns: () => turns.page(key, 0).rows.map(({ prompt, reply }) => [prompt, reply]),
    timeline: () => new Timeline(deps, threads.get(key), transcript()),
  };
}

function pagesOf(timeline, limit) {
  const [backwards, forwards] = [[], []];
  for (let page = timeline.page({ limit }); page; page = page.earlier && timeline.page({ before: page.earlier, limit }))
    backwards.unshift(...page.items.map(({ text }) => text));
  for (let page = { later: "start", items: [] }; page; page = page.later && timeline.page({ after: page.later, limit }))
    forwards.push(...page.items.map(({ text }) => text));
  expect(forwards).toEqual(backwards);
  return forwards;
}

test("while the clock runs backwards, each turn comes once and in order, at any page size", () => {
  const here = world();
  const step = fc.record({
    where: fc.constantFrom("acp", "terminal", "outside"),
    prompt: fc.constantFrom("go on", "go on", "other"),
    isRecorded: fc.constantFrom(true, true, true, false),
    isLookedAt: fc.boolean(),
  });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 14 }), fc.nat(8), (steps, limit) => {
    const thread = conversation(here);
    const expected = steps.flatMap(({ where, prompt, isRecorded, isLookedAt }, n) => {
      if (where === "outside") thread.stop();
      if (where === "outside") thread.look(Number.POSITIVE_INFINITY);
      else if (where !== steps[n - 1]?.where) thread.launch(where);
      const isLost = where === "acp" && !isRecorded;
      if (where !== "outside") thread.turn(prompt, { reply: `acp ${n}`, outcome: isLost ? "cancelled" : "finished" });
      if (!isLost) thread.record(prompt, `own ${n}`);
      if (isLookedAt) thread.look();
      return [prompt, `${where === "acp" ? "acp" : "own"} ${n}`];
    });
    thread.look();
    expect(pagesOf(thread.timeline(), limit + 1)).toEqual(expected);
    thread.stop();
    thread.look(Number.POSITIVE_INFINITY);
    expect(pagesOf(thread.timeline(), limit + 1)).toEqual(expected);
    rmSync(thread.chat.path);
  });
  fc.assert(property, { seed: 4, numRuns: 40 });
});

test("a reply belongs to its own prompt among equal ones, and stays unknown until it is written", () => {
  const thread = conversation();
  thread.record("again", "outside");
  thread.launch("terminal");
  for (let n = 0; n < 3; n++) thread.turn("again");
  thread.record("again", "first");
  thread.record("again", "second");
  thread.look(3);
  expect(thread.turns().map(([, reply]) => reply)).toEqual(["first", "second", undefined]);
  thread.record("again", "very late");
  thread.look();
  expect(thread.turns()[2]).toEqual(["again", "very late"]);
});

test("turns typed by hand get their prompts and replies, also all at once and with words put in while one ran", () => {
  const thread = conversation();
  const { chat } = thread;
  thread.launch("terminal");
  for (const prompt of [undefined, undefined, "sent", undefined]) thread.turn(prompt);
  chat.append(chat.user("one"), chat.record("assistant", [{ type: "tool_use", id: "t", name: "Bash" }]));
  thread.record("and quickly", "1");
  thread.record("two", "2");
  thread.record("sent", "3");
  thread.record("four", "4");
  thread.look();
  expect(thread.turns()).toEqual([
    ["one", "1"],
    ["two", "2"],
    ["sent", "3"],
    ["four", "4"],
  ]);
});

test("a turn that left no record takes none of another's", () => {
  const thread = conversation();
  thread.launch("terminal");
  thread.turn("retry", { outcome: "cancelled" });
  thread.turn("retry");
  thread.record("retry", "second time");
  thread.look(2);
  thread.turn(undefined);
  thread.look(3);
  thread.turn(undefined);
  thread.record("by hand", "4");
  thread.look();
  expect(thread.turns()).toEqual([
    ["retry", undefined],
    ["retry", "second time"],
    [undefined, undefined],
    ["by hand", "4"],
  ]);
});

test("a prompt that the agent rewrote is found by its order, once no better one can come", () => {
  const thread = conversation();
  thread.launch("terminal");
  const id = thread.turn("as written");
  thread.record("as mangled", "reply");
  thread.look();
  expect(thread.turns()).toEqual([["as written", undefined]]);
  thread.look(1);
  expect(thread.turns()).toEqual([["as written", "reply"]]);
  expect(thread.altered(id)).toContain("mangled");
});
