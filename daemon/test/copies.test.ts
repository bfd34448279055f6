import { appendFileSync, copyFileSync, truncateSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { tick } from "../../test/support/transcripts.ts";
import { itemsOfCopy } from "../src/features/history/worker/copy-files.ts";
import { Database } from "../src/store/database.ts";
import { lines, onlyKept, world } from "./history-world.ts";

describe("the copy of a Copilot conversation", () => {
  const event = (type, data) => lines({ type, id: tick(), timestamp: tick(), data });
  const turn = (content) => event("user.message", { content }) + event("assistant.message", { content: "ok" });
  const rewind = () => event("session.info", { infoType: "rewind", message: "Rewound" });
  function twoTurns() {
    const here = world();
    const [first, second] = [event("session.start", { context: { cwd: "/" } }) + turn("one"), turn("two")];
    const path = here.write(".copilot/session-state/s/events.jsonl", first + second);
    const kept = () => here.kept("copilot", "s").filter((text) => text !== "ok");
    expect(kept()).toEqual(["one", "two"]);
    return { path, first, second, kept };
  }

  test.for([0, 5])("keeps and marks what a cut %i bytes after a record took, also through a later rewind", (extra) => {
    const { path, first, kept } = twoTurns();
    truncateSync(path, first.length + extra);
    expect(kept()).toEqual(["one", "two", onlyKept]);
    const resumed = first + event("session.resume", {}) + turn("three");
    writeFileSync(path, resumed + turn("four"));
    expect(kept()).toEqual(["one", "two", onlyKept, "three", "four"]);
    writeFileSync(path, resumed + rewind());
    expect(kept()).toEqual(["one", "two", onlyKept, "three", "Rewound"]);
  });

  test.for([false, true])("follows a rewind (read before Copilot has recorded it: %s)", (isEarly) => {
    const { path, first, kept } = twoTurns();
    truncateSync(path, first.length);
    if (isEarly) kept();
    appendFileSync(path, rewind());
    expect(kept()).toEqual(["one", "Rewound"]);
  });

  test("keeps and marks a prompt without a reply that went from its middle", () => {
    const { path, first, second, kept } = twoTurns();
    const [unanswered, last] = [event("user.message", { content: "three" }), turn("four")];
    appendFileSync(path, unanswered + last);
    kept();
    writeFileSync(path, first + second + last);
    for (const _ of ["once", "again"]) expect(kept()).toEqual(["one", "two", "three", onlyKept, "four"]);
  });

  test.for(["skill-review", "schedule-1"])("drops what an earlier reader took for a prompt, from %s", (source) => {
    const here = world();
    const records = [{ content: "one" }, { content: "context", source }, { content: "two" }].map((data) => ({
      type: "user.message",
      id: tick(),
      timestamp: tick(),
      data,
    }));
    here.write(".copilot/session-state/s/events.jsonl", lines(...records));
    const items = records.map(({ id, timestamp, data }) => ({ kind: "user", id, at: timestamp, text: data.content }));
    const copy = here.write("archive/s.jsonl", lines(...items));
    expect(here.kept("copilot", "s", copy)).not.toContain(onlyKept);
    expect([...itemsOfCopy(copy)].filter(({ kind }) => kind === "user")).toMatchObject([items[0], items[2]]);
  });

  test("loses its notice when the turn comes back", () => {
    const { path, first, second, kept } = twoTurns();
    truncateSync(path, first.length);
    kept();
    appendFileSync(path, second);
    expect(kept()).toEqual(["one", "two"]);
  });
});

describe.for(["the same", "a new"])("the copy of an OpenCode conversation, with %s index", (index) => {
  function twoTurns() {
    const here = world();
    const path = here.write(".local/share/opencode/opencode.db", "");
    const change = (sql) => {
      const db = new Database(path);
      db.exec(`${sql}; UPDATE session SET time_updated = ${Date.parse(tick())}`);
      db.close();
    };
    const say = (text) => {
      const at = Date.parse(tick());
      change(`INSERT INTO message VALUES ('${text}', 's', ${at}, ${at}, '{"role":"user"}');
        INSERT INTO part VALUES ('p${text}', '${text}', ${at}, ${at}, '{"type":"text","text":"${text}"}');
        INSERT INTO event VALUES ('s', 'message.updated.1', '{"info":{"id":"${text}","time":{"created":${at}}}}')`);
    };
    change(`CREATE TABLE session (id, directory, revert, time_updated);
      CREATE TABLE message (id, session_id, time_created, time_updated, data);
      CREATE TABLE part (id, message_id, time_created, time_updated, data);
      CREATE TABLE event (aggregate_id, type, data);
      INSERT INTO session (id, directory) VALUES ('s', '/project')`);
    for (const text of ["one", "two"]) say(text);
    const copy = `${here.home}/archive/s.jsonl`;
    expect(here.kept("opencode", "s", copy)).toEqual(["one", "two"]);
    const kept = () => {
      const there = index === "a new" ? world() : here;
      if (there !== here) copyFileSync(path, there.write(".local/share/opencode/opencode.db", ""));
      return there.kept("opencode", "s", copy);
    };
    return { change, say, kept };
  }

  test("follows an undo and a redo", () => {
    const { change, kept } = twoTurns();
    change(`UPDATE session SET revert = '{"messageID":"two"}'`);
    expect(kept()).toEqual(["one"]);
    change("UPDATE session SET revert = NULL");
    expect(kept()).toEqual(["one", "two"]);
  });

  test("follows an undo that a prompt has made final", () => {
    const { change, say, kept } = twoTurns();
    change(
      `DELETE FROM message WHERE id = 'two'; INSERT INTO event VALUES ('s', 'message.removed.1', '{"messageID":"two"}')`,
    );
    say("three");
    expect(kept()).toEqual(["one", "three"]);
  });

  test("keeps and marks a turn that went without a trace", () => {
    const { change, say, kept } = twoTurns();
    change("DELETE FROM message WHERE id = 'two'");
    say("three");
    for (const _ of ["once", "again"]) expect(kept()).toEqual(["one", "two", onlyKept, "three"]);
  });
});
