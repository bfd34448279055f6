import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { checkoutInstance, listed } from "../support/checkout.ts";
import { recorded, terminalAgent } from "../support/scripted.ts";
import { acpAgent, idleThread, promptEnded } from "../support/scripted-acp.ts";
import { ClaudeTranscript, CodexTranscript } from "../support/transcripts.ts";

/** The scripted agents under Claude Code's names. The test does their work, and writes it down as Claude would. */
function claudeInstance(transport) {
  const checkout = checkoutInstance();
  const { instance, person } = checkout;
  const ownFlags = `for a; do shift; [ "$a" = --session-id ] && a=--id; set -- "$@" "$a"; done`;
  instance.write("bin/claude", `#!/bin/sh\n${ownFlags}\nexec node '${terminalAgent}' "$@"\n`, 0o700);
  instance.write("bin/claude-agent-acp", `#!/bin/sh\nexec node '${acpAgent}'\n`, 0o700);
  let prompts = 0;

  /** Begins a turn, of a new thread unless one is given. */
  async function begin(thread = undefined) {
    const flag = join(instance.dir, `end-${++prompts}`);
    const text = `until ${flag}`;
    // Nothing can be typed into a screen that is not Claude's, but a launch carries its prompt.
    if (thread && transport === "terminal") await instance.call("thread/stop", { thread });
    const { prompt } = thread
      ? await instance.call("prompt/send", { thread, text })
      : await instance.call("thread/start", {
          agent: "claude",
          transport,
          cwd: instance.project,
          prompt: text,
          env: instance.env,
        });
    const { id } = (await recorded(instance, "prompt", prompts)).at(-1);
    await instance.until(prompt.thread, "working");
    const transcript = new ClaudeTranscript(instance, { id });
    const write = (record) => transcript.append({ ...record, timestamp: new Date().toISOString() });
    write(transcript.user(text));
    const call = (name, input, script = "true") => {
      const id = randomUUID();
      write(transcript.record("assistant", [{ type: "tool_use", id, name, input }]));
      person(script);
      return id;
    };
    return {
      key: prompt.thread,
      transcript,
      write,
      call,
      edit(path, old_string = "", new_string = "agent\n") {
        const file_path = join(instance.project, path);
        const before = old_string && readFileSync(file_path, "utf8");
        const tool_use_id = call("Edit", { file_path, old_string, new_string });
        writeFileSync(file_path, before.replace(old_string, new_string));
        write(transcript.record("user", [{ type: "tool_result", tool_use_id, content: "Done" }]));
      },
      run: (command) => call("Bash", { command }, command),
      async end() {
        write(transcript.agent("Done."));
        write({ type: "system", subtype: "turn_duration" });
        person(`touch ${flag}`);
        await promptEnded(instance, prompt.id);
      },
    };
  }
  return { ...checkout, begin };
}

describe.each(["terminal", "acp"])("over %s", (transport) => {
  test("what a person changes beside a turn's edits, or during an answer, is named and left alone", async () => {
    const { instance, person, read, begin } = claudeInstance(transport);
    person("echo old > gone.txt; echo old > AGENTS.md; ln -s AGENTS.md CLAUDE.md");
    const first = await begin();
    const { key } = first;
    first.edit("CLAUDE.md", "old\n", "old\nagent\n");
    person("echo mine > mine.txt; rm gone.txt");
    first.edit("new.txt");
    await first.end();
    const second = await begin(key);
    second.call("Read", { file_path: join(instance.project, "src/main.txt") });
    second.write({ type: "bookkeeping-of-a-later-version" });
    person("echo typed >> src/main.txt");
    await second.end();

    const whole = await instance.json(["diff", key]);
    expect(listed(whole)).toEqual(["modified AGENTS.md +1 -0", "added new.txt +1 -0"]);
    expect(whole.meanwhile).toEqual(["gone.txt", "mine.txt", "src/main.txt"]);
    const answer = await instance.ctl(["diff", key, "--turn", "2"]);
    expect([answer.stdout, answer.stderr]).toEqual(["", expect.stringMatching(/by something else.*: src\/main\.txt/)]);
    const refused = await instance.ctl(["undo", key, "--turn", "2", "--yes"]);
    expect([refused.code, refused.stderr]).toEqual([5, expect.stringContaining("src/main.txt")]);

    const { stdout, stderr } = await instance.ctl(["undo", key, "--yes"]);
    expect(stdout).toMatch(/new\.txt +in the agent's record.*Undid turn 1/s);
    expect(stderr).toMatch(/meanwhile.*: gone\.txt, mine\.txt\..*later turns.*: src\/main\.txt\./s);
    expect(["AGENTS.md", "mine.txt", "src/main.txt"].map(read)).toEqual(["old\n", "mine\n", "one\ntyped\n"]);
    expect(["new.txt", "gone.txt"].filter((path) => existsSync(join(instance.project, path)))).toEqual([]);
    await instance.json(["redo", key, "--yes"]);
    expect(read("new.txt")).toBe("agent\n");
  });

  test("a person's lines in a file that the turn edits are no part of the turn", async () => {
    const { instance, person, read, begin } = claudeInstance(transport);
    person("seq 9 > apart.txt; seq 9 > near.txt");
    const turn = await begin();
    const { key } = turn;
    turn.edit("apart.txt", "1\n", "one\n");
    person("echo mine >> apart.txt");
    turn.edit("apart.txt", "one\n", "first\n");
    turn.edit("near.txt", "1\n", "one\n");
    person("{ echo mine; cat near.txt; } > ../near; cat ../near > near.txt");
    expect((await instance.call("changes/list", { thread: key })).inexact).toBe(true);
    await turn.end();
    // Its deletion collects all that no turn needs.
    const other = await begin();
    await other.end();
    await instance.json(["delete", other.key, "--force"]);

    const whole = await instance.json(["diff", key]);
    expect([listed(whole), whole.meanwhile]).toEqual([
      ["modified apart.txt +1 -1", "modified near.txt +2 -1"],
      ["apart.txt"],
    ]);
    const { files } = await instance.json(["undo", key, "--dry-run"]);
    for (const shown of [whole.files, files]) expect(shown).toMatchObject([{ named: true }, { named: false }]);
    expect((await instance.ctl(["diff", key])).stderr).toContain("does not say who changed 1 of these files");
    await instance.json(["undo", key, "--yes", "--keep", "near.txt"]);
    expect(read("apart.txt")).toBe("1\n2\n3\n4\n5\n6\n7\n8\n9\nmine\n");
    await instance.json(["redo", key, "--yes"]);
    expect(read("apart.txt")).toBe("first\n2\n3\n4\n5\n6\n7\n8\n9\nmine\n");

    await instance.json(["undo", key, "--yes", "--keep", "near.txt"]);
    person("seq 9 > apart.txt");
    await instance.json(["redo", key, "--yes"]);
    expect(read("apart.txt")).toBe("first\n2\n3\n4\n5\n6\n7\n8\n9\n");
  });

  test("all that changes once a command has begun is the turn's, whatever its times say", async () => {
    const { instance, person, read, begin } = claudeInstance(transport);
    person("mkdir draft; seq 9 > draft/old.txt; echo gone > gone.txt");
    const turn = await begin();
    turn.edit("draft/old.txt", "9\n", "9\nagent\n");
    turn.edit("named.txt");
    person("echo early >> src/main.txt");
    // Times that are closer than this prove nothing.
    await delay(2100);
    turn.run("mv draft final; rm gone.txt; echo d > dated.txt; touch -r src/main.txt dated.txt");
    person("echo late > late.txt");
    await turn.end();

    const { files, meanwhile, warnings } = await instance.json(["undo", turn.key, "--yes"]);
    expect(meanwhile).toEqual(["src/main.txt"]);
    expect(Object.fromEntries(files.map(({ path, named }) => [path, named]))).toEqual({
      ...{ "dated.txt": false, "draft/old.txt": false, "gone.txt": false, "late.txt": false },
      "named.txt": true,
    });
    expect(warnings.map(({ code }) => code)).toEqual(["CHANGED_MEANWHILE", "CHANGES_UNNAMED"]);
    expect(read("src/main.txt")).toBe("one\nearly\n");
  });
});

test.each([
  ["a tool of unknown kind", (turn) => turn.call("mcp__files__save", {})],
  ["an edit whose file is not to be found", (turn) => turn.call("Write", { file_path: "~/project/made.txt" })],
  ["a line that cannot be read", (turn) => turn.transcript.append("{torn\n")],
  ["a block of unknown type", (turn) => turn.write(turn.transcript.record("assistant", [{ type: "novelty" }]))],
  [
    "a sub-agent that an earlier turn began",
    (turn) => {
      const message = { id: "m", model: "claude-haiku-4-5", content: [], usage: { input_tokens: 1, output_tokens: 1 } };
      turn.write({ type: "assistant", isSidechain: true, message });
    },
  ],
])("with %s, a change that no call names is the turn's", async (_, doubt) => {
  const { instance, person, begin } = claudeInstance("acp");
  const turn = await begin();
  doubt(turn);
  person("echo made > made.txt");
  await turn.end();
  expect(listed(await instance.json(["undo", turn.key, "--yes"]))).toEqual(["deleted made.txt +0 -1"]);
});

test("two threads that edit their own files at the same time can each be undone", async () => {
  const { instance, read, begin } = claudeInstance("acp");
  const [one, two] = [await begin(), await begin()];
  one.edit("one.txt");
  two.edit("two.txt");
  await one.end();
  await two.end();
  expect(listed(await instance.json(["undo", one.key, "--yes"]))).toEqual(["deleted one.txt +0 -1"]);
  expect(read("two.txt")).toBe("agent\n");
});

test("a turn's record is whole although Codex has marked the start of the next", async () => {
  const { instance, person } = checkoutInstance();
  const rollout = new CodexTranscript(instance);
  instance.write("bin/codex-acp", `#!/bin/sh\nexec node '${acpAgent}' --session ${rollout.id}\n`, 0o700);
  const thread = await idleThread(instance, { agent: "codex", mode: "code" });
  const text = `until ${instance.dir}/end`;
  const { prompt } = await instance.call("prompt/send", { thread, text });
  await recorded(instance, "prompt");
  const marks = ["task_complete", "task_started"].map((type) => ({ type: "event_msg", payload: { type } }));
  rollout.turn(text).append(...marks);
  person("echo mine > mine.txt; touch ../end");
  await promptEnded(instance, prompt.id);
  expect(await instance.call("changes/list", { thread })).toMatchObject({ files: [], meanwhile: ["mine.txt"] });
});

test("a custom agent's report cannot show that it did nothing else, but says which files it names", async () => {
  const { instance, person } = checkoutInstance();
  const thread = await idleThread(instance);
  const { id: sessionId } = (await recorded(instance, "launch"))[0];
  const content = [{ type: "diff", path: "named.txt", newText: "a\n" }];
  const update = {
    sessionUpdate: "tool_call",
    toolCallId: "edit",
    title: "Edit",
    kind: "edit",
    status: "completed",
    content,
  };
  const report = { jsonrpc: "2.0", method: "session/update", params: { sessionId, update } };
  const text = `verbatim ${instance.write("report", `${JSON.stringify(report)}\n`)} ${instance.dir}/end`;
  const { prompt } = await instance.call("prompt/send", { thread, text });
  await recorded(instance, "prompt");
  person("echo a > named.txt; echo b > other.txt; touch ../end");
  await promptEnded(instance, prompt.id);

  const { stdout } = await instance.ctl(["undo", thread, "--dry-run"]);
  expect(stdout).toMatch(/named\.txt +in the agent's record\n.*other\.txt +not in the agent's record\n/);
});
