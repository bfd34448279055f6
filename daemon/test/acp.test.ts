import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { questionsOf, readAnswer } from "../src/drivers/acp/forms.ts";
import { Interpreter } from "../src/drivers/acp/interpreter.ts";
import { blankMemory } from "../src/drivers/acp/memory.ts";

import { readEnding } from "../src/drivers/acp/turn-endings.ts";
import { Asks } from "../src/runner/acp/asks.ts";
import { LineSplitter } from "../src/runner/acp/lines.ts";
import { LineRpc } from "../src/runner/acp/rpc.ts";
import { AcpConversations } from "../src/store/acp-conversations.ts";
import { OfferStore } from "../src/store/offers.ts";
import { emptyStore } from "./store.ts";

const seeded = { seed: 6, numRuns: 60 };

describe("cutting an agent's output into lines", () => {
  test("does not depend on where the chunks end", () => {
    const lines = fc.array(fc.string({ unit: "grapheme" }));
    const check = (texts, size) => {
      const bytes = Buffer.from(texts.map((text) => `${text}\n`).join(""));
      const splitter = new LineSplitter(1000);
      const found = [];
      for (let at = 0; at < bytes.length; at += size) found.push(...splitter.push(bytes.subarray(at, at + size)));
      expect(found).toEqual(texts.map((text) => ({ text, isAbridged: false })));
    };
    fc.assert(fc.property(lines, fc.integer({ min: 1, max: 40 }), check), seeded);
  });

  test("takes a line at the limit, and abridges one past it", () => {
    expect([...new LineSplitter(4).push(Buffer.from("1234\n12345\n1\n"))]).toEqual([
      { text: "1234", isAbridged: false },
      { text: "{}", isAbridged: true },
      { text: "1", isAbridged: false },
    ]);
  });

  test("keeps of a long message its own id and the small fields of its result, wherever they stand", () => {
    const awkward = fc.string({ unit: fc.constantFrom(...'"\\{}[],:é', '"id":7') });
    const check = (id, small, text, size) => {
      const huge = [{ id: "inner", text: `${text}x`.repeat(40_000) }];
      const message = { params: { id: 1, huge }, result: { huge, small, text }, list: [text, {}], id };
      const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
      const splitter = new LineSplitter(1000);
      const found = [];
      for (let at = 0; at < bytes.length; at += size) found.push(...splitter.push(bytes.subarray(at, at + size)));
      expect(found.map(({ text }) => text)).toEqual([JSON.stringify({ result: { small, text }, id })]);
    };
    const [id, size] = [fc.oneof(fc.nat(), awkward), fc.integer({ min: 100, max: 999 })];
    fc.assert(fc.property(id, fc.jsonValue({ maxDepth: 3 }), awkward, size, check), { ...seeded, numRuns: 20 });
  });
});

test.each([
  ["401: bad token", true],
  ["Internal error: API Error: 401 {}", true],
  ['{"status": 401}', true],
  ["Request failed (401)", true],
  ["Internal error: Failure 401", true],
  ["invalid x-api-key", true],
  ["You must specify the GEMINI_API_KEY environment variable.", true],
  ["Rate limited. Try again in 401 ms.", false],
  ["Syntax error at main.ts:401", false],
])("whether the error %j means a rejected key: %s", (message, keyWasRejected) => {
  const ending = readEnding({ type: "ended", error: { code: -32603, message } }, {}, () => "");
  expect(ending).toMatchObject({ outcome: "failed", keyWasRejected });
});

test("YOLO does not approve a request that was skipped", () => {
  const entries = [];
  const rpc = new LineRpc(() => {}, { request: (...request) => asks.add(...request), skipped() {} });
  const asks = new Asks(rpc, (entry) => entries.push(entry), true);
  for (const depth of [5, 500]) {
    const params = `{"options": [{"optionId": "yes", "kind": "allow_once"}], "a": ${"[".repeat(depth)}${"]".repeat(depth)}}`;
    rpc.receive(`{"id": ${depth}, "method": "session/request_permission", "params": ${params}}`);
  }
  expect(entries.map(({ type }) => type)).toEqual(["approved", "asked"]);
});

test("a form's number must be within its bounds", () => {
  const properties = { n: { type: "integer", minimum: 1, maximum: 5 } };
  const [question] = questionsOf({ message: "How many?", requestedSchema: { properties } });
  expect(readAnswer(question, "5")).toEqual({ n: 5 });
  expect(() => readAnswer(question, "6")).toThrow("an integer, at least 1, at most 5");
});

describe("reading a journal", () => {
  const chunk = (text, sessionUpdate = "agent_message_chunk") => ({ sessionUpdate, content: { type: "text", text } });
  const toolKind = fc.constantFrom("tool_call", "tool_call_update");
  const wellFormed = fc.oneof(
    // Half of a surrogate pair is a chunk that a model can send.
    fc
      .tuple(fc.constantFrom("a", "\ud83d", "\ude00", '"'), fc.constantFrom(undefined, "agent_thought_chunk"))
      .map((args) => chunk(...args)),
    fc.record({
      sessionUpdate: toolKind,
      toolCallId: fc.constantFrom("1", "2"),
      status: fc.constantFrom("pending", "completed", null),
    }),
    fc.constant({ sessionUpdate: "plan", entries: [{ content: "Step", status: "pending" }] }),
  );
  const fields = ["content", "rawInput", "locations", "_meta", "entries", "plan", "configOptions", "title", "modes"];
  const malformed = fc.record({
    sessionUpdate: fc.oneof(
      toolKind,
      fc.constantFrom("plan", "plan_update", "notice", "config_option_update", "constructor"),
      fc.jsonValue(),
    ),
    toolCallId: fc.constantFrom("1", "__proto__"),
    ...Object.fromEntries(
      fields.map((field) => [field, fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined, freq: 2 })]),
    ),
  });

  test("gives the same conversation however it is batched, in the store and on a subscriber, whatever the agent says", () => {
    const check = (updates, size) => {
      const { items, followed } = transcribe(updates, size);
      expect(items).toEqual(transcribe(updates, 1).items);
      expect(followed).toEqual(items);
    };
    const updates = fc.array(fc.oneof({ weight: 3, arbitrary: wellFormed }, malformed, fc.jsonValue()), {
      size: "medium",
    });
    fc.assert(fc.property(updates, fc.integer({ min: 2, max: 30 }), check), seeded);
  });

  test.each([
    [{ stdout: "done", stderr: "" }, "done"],
    [{ rows: 3 }, '[raw] {"rows":3}'],
    [{ output: "", exitCode: 0 }, undefined],
  ])("shows a tool's output that comes only as %j", (rawOutput, output) => {
    const { items } = transcribe([{ sessionUpdate: "tool_call", toolCallId: "1", status: "completed", rawOutput }], 1);
    expect(items.map((item) => item.output)).toEqual([output]);
  });

  test("continues a very long message in a further item", () => {
    const text = "0123456789".repeat(40_000);
    const { items } = transcribe([chunk(text), chunk(text), chunk(text)], 2);
    expect(items.map((item) => item.text.length)).toEqual([524_288, 524_288, 151_424]);
    expect(items.map((item) => item.text).join("")).toBe(text.repeat(3));
  });
});

/** The memory goes through JSON between batches, as it does between daemons. */
function transcribe(updates, batchSize) {
  const db = emptyStore();
  db.run("INSERT INTO threads (key, record) VALUES ('a:1', '{}')");
  const transcripts = new AcpConversations(db);
  const followed = new Map();
  transcripts.onChange((_key, changes) => {
    for (const change of JSON.parse(JSON.stringify(changes))) {
      if (change.op === "put") followed.set(change.item.id, change.item);
      else followed.get(change.id).text += change.text;
    }
  });

  const run = { id: "run", thread: { key: "a:1" }, agent: { behaviour: {} } };
  const observe = { touched() {}, changed() {}, seenAt() {} };
  let memory = blankMemory();
  for (let at = 0; at < updates.length; at += batchSize) {
    const entry = { type: "updates", updates: JSON.parse(JSON.stringify(updates.slice(at, at + batchSize))), at: 0 };
    db.transaction(() =>
      new Interpreter({ memory, run, observe }, { conversations: transcripts }, new OfferStore(db)).read([entry]),
    );
    memory = JSON.parse(JSON.stringify(memory));
  }
  const items = transcripts.items("a:1", [0, 2 ** 40], 1000, "forwards").map(({ item }) => item);
  db.close();
  return { items, followed: [...followed.values()] };
}
