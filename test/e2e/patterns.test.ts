import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";

/** A line-based program that sends no status reports. It asks before it carries out `risky`. */
const repl = `: {{prompt}}
while printf 'multi> ' && read -r line; do
  if test "$line" = risky; then printf 'Do you want to go on? '; read -r answer; fi
  printf 'one\\ntwo\\nthree\\nfour\\ndid %s\\n' "$line"
done`;

test("patterns tell ready from asking, and an agent without them takes no queued prompt", async () => {
  const activityPatterns = { askingPatterns: ["Do you want"], readyPatterns: ["multi> "] };
  const agents = [
    { id: "patterned", commandTemplate: repl, activityPatterns },
    { id: "plain", commandTemplate: repl },
  ];
  const instance = createInstance({ agents });
  const { key } = await instance.start({ agent: "patterned", prompt: "hi" });
  expect(await instance.until(key, "idle")).toMatchObject({ stateSource: "screen" });
  await instance.call("prompt/send", { thread: key, text: "risky" });
  expect((await instance.until(key, "waiting")).waitingFor.summary).toBe("Do you want to go on?");
  await instance.json(["answer", key, "yes"]);
  await instance.until(key, "idle");

  const plain = await instance.start({ agent: "plain", prompt: "hi" });
  expect(await instance.until(plain.key, "idle")).toMatchObject({ stateSource: "output" });
  const sent = instance.call("prompt/send", { thread: plain.key, text: "risky" });
  await expect(sent).rejects.toMatchObject({ code: "RAW_REQUIRED" });
});

test("a prompt that is still in view is not taken for a new one, and no line of a prompt answers a dialog", async () => {
  const asker = `: {{prompt}}
while printf 'bot> ' && read -r line; do
  case "$line" in
    unlisted) printf 'Really delete? '; read -r answer; echo "$answer" >> answers;;
    listed) printf 'Go on? [Y/n] '; read -r answer; echo went on;;
  esac
done`;
  const activityPatterns = { askingPatterns: ["[Y/n]"], readyPatterns: ["bot>"] };
  const instance = createInstance({ agents: [{ id: "asker", commandTemplate: asker, activityPatterns }] });
  const { key } = await instance.start({ agent: "asker", prompt: "hi" });
  expect(await instance.converse(key, "unlisted\nyes")).toMatchObject({
    state: "failed",
    error: expect.stringContaining("one line"),
  });

  await instance.call("prompt/send", { thread: key, text: "listed" });
  await instance.until(key, "waiting");
  await instance.call("terminal/keys", { thread: key, data: "\r" });
  await instance.until(key, "idle");

  await instance.call("prompt/send", { thread: key, text: "unlisted\n" });
  await instance.until(key, ({ state, stateSource }) => state === "working" && stateSource === "screen");
  expect((await instance.call("prompt/send", { thread: key, text: "yes" })).prompt.heldBecause).toBe("working");
  expect(existsSync(join(instance.project, "answers"))).toBe(false);
});

test("a banner before a program's first report is not its first turn", async () => {
  const report = (state) => `printf '\\033]7501;state=${state}\\007'`;
  const steps = [
    ": {{prompt}}",
    "echo banner",
    "sleep 0.1",
    report("idle"),
    "sleep 0.1",
    report("working"),
    report("error"),
    "cat",
  ];
  const instance = createInstance({ agents: [{ id: "greeter", commandTemplate: steps.join("; ") }] });
  const { prompt } = await instance.call("thread/start", { agent: "greeter", prompt: "hi", cwd: instance.project });
  expect(await instance.ended(prompt)).toMatchObject({ outcome: "failed" });
});

test("keys that a program in the shell has read are no draft", async () => {
  const instance = createInstance();
  const { key } = await instance.start({ agent: "shell" });
  await instance.call("prompt/send", { thread: key, text: "stty raw -echo; head -c 1 >/dev/null; stty sane" });
  await instance.until(key, ({ state, stateSource }) => state === "working" && stateSource === "process");
  await instance.call("terminal/keys", { thread: key, data: "q" });
  expect(await instance.converse(key, "echo after")).toMatchObject({ state: "finished" });
});

test("deny does not take a quoted line for a menu, where Enter would approve", async () => {
  const commandTemplate = `: {{prompt}}; printf '> no, use the other file\\n  Editing it\\nOverwrite? [Y/n] '; read -r answer
    echo "$answer" > answer`;
  const instance = createInstance({
    agents: [{ id: "editor", commandTemplate, activityPatterns: { askingPatterns: ["[Y/n]"] } }],
  });
  const { key } = await instance.start({ agent: "editor", prompt: "hi" });
  await instance.until(key, "waiting");
  await instance.call("thread/deny", { thread: key });
  await instance.until(key, "stopped");
  expect(readFileSync(join(instance.project, "answer"), "utf8")).toBe("n\n");
});

test.each(["patterns", "reports"])("an answer of one key leaves nothing for the next dialog, by %s", async (source) => {
  const report = (state) => (source === "reports" ? `printf '\\033]7501;state=${state}\\007'` : ":");
  const script = `for step in one two three; do
    ${report("blocked:kind=question")}; read -r -n1 -p "Run $step? [Y/n] " key; ${report("working")}
    echo "$step=$key" >> answers; printf '\\n\\n\\n\\n\\n\\n'
  done`;
  const agent = {
    id: "onekey",
    commandTemplate: "bash -c {{prompt}}",
    activityPatterns: { askingPatterns: ["[Y/n]"] },
  };
  const instance = createInstance({ agents: [agent] });
  const { key } = await instance.start({ agent: "onekey", prompt: script });
  let answered = "";
  for (const [method, params] of [["thread/deny"], ["thread/answer", { text: "yes" }], ["thread/deny"]]) {
    const { waitingFor } = await instance.until(key, ({ waitingFor }) => waitingFor && waitingFor.id !== answered);
    answered = waitingFor.id;
    await instance.call(method, { thread: key, ...params });
  }
  await instance.until(key, "stopped");
  expect(readFileSync(join(instance.project, "answers"), "utf8")).toBe("one=n\ntwo=y\nthree=n\n");
});

test("a reply is what its own turn printed, also without an echo or a report of done, and when the agent then exits", async () => {
  const report = (state) => `printf '\\033]7501;state=${state}\\007'`;
  const commandTemplate = `: {{prompt}}; stty -echo; ${report("working")}; echo Welcome; ${report("idle")}
    while read -r count; do ${report("working")}; seq "$count"; ${report("idle")}; test "$count" = 4 && exit; done`;
  const instance = createInstance({ agents: [{ id: "counter", commandTemplate }] });
  const { key } = await instance.start({ agent: "counter", prompt: "hi" });
  const reply = async (count) => (await instance.json(["send", key, "--wait", count])).reply;

  expect(await Promise.all(["2", "3", "2"].map(reply))).toEqual(["1\n2", "1\n2\n3", "1\n2"]);
  expect(await reply("3000")).toMatch(/^\[… the start has scrolled.*\n9\d\d\n.*\n3000$/s);
  expect(await reply("4")).toBe("1\n2\n3\n4");
});

test.each([0, 3, 5])("a question is seen where the terminal wraps it after %i characters", async (fitting) => {
  const activityPatterns = { askingPatterns: ["Go on?"], readyPatterns: ["> "] };
  const agents = [{ id: "wide", commandTemplate: "printf %s {{prompt}}; read -r _", activityPatterns }];
  const instance = createInstance({ agents });
  const prompt = `${"x".repeat(40 - fitting)}Go on? > `;
  const { key } = await instance.start({ agent: "wide", prompt, size: { columns: 40, rows: 10 } });
  const { waitingFor } = await instance.until(key, ({ state }) => state === "waiting" || state === "idle");
  expect(waitingFor.summary).toBe(prompt.trim());
});

test("a reply is whole, and no more, after the screen or the scrollback was cleared", async () => {
  const instance = createInstance();
  const { key } = await instance.start({ agent: "shell" });
  const reply = async (line) => (await instance.json(["send", key, "--wait", line])).reply;
  const clear = "printf '\\033[H\\033[2J'";
  await reply("seq 300");
  expect((await reply(`${clear}; printf '\\033[3J'; seq 100`)).split("\n")).toHaveLength(100);
  await reply("seq 5000");
  expect([await reply(`${clear}; echo same`), await reply(`${clear}; echo same`)]).toEqual(["same", "same"]);
});

test("an answer goes no further once its dialog is redrawn in place, and goes on where its echo wraps", async () => {
  const agent = { id: "asker", commandTemplate: "bash -c {{prompt}}", activityPatterns: { askingPatterns: ["[Y/n]"] } };
  const instance = createInstance({ agents: [agent] });
  const prompt = `read -rsn1 -p 'Read it? [Y/n] ' first; printf '\\r\\033[K'
    read -r -p '${"Delete it? [Y/n]".padStart(39, "x")} ' second; echo "$first $second" > answers`;
  const { key } = await instance.start({ agent: "asker", prompt, size: { columns: 40, rows: 10 } });
  for (const question of ["Read", "Delete"]) {
    await instance.until(key, ({ waitingFor }) => waitingFor?.summary.includes(question));
    await instance.call("thread/answer", { thread: key, text: "no" });
  }
  await instance.until(key, "stopped");
  expect(readFileSync(join(instance.project, "answers"), "utf8")).toBe("n no\n");
});
