import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { initRepository } from "../support/repository.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { withRealAgent } from "./support/harness.ts";

const resumes = Number(process.env.GEMINI_RESUMES ?? 5);
const busyCores = Number(process.env.GEMINI_BUSY_CORES ?? availableParallelism());

const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path));

test("never lets a prompt race the loading of a resumed chat, however busy the machine", {
  timeout: 1_200_000,
  tags: ["exhaustive"],
}, async () => {
  const { instance, model, thread } = await converse("gemini");
  await thread.turn(model.say("Reply 0"));
  const load = Array.from({ length: busyCores }, () => spawn(process.execPath, ["-e", "for (;;);"]));
  onTestFinished(() => load.forEach((child) => void child.kill()));

  for (let round = 1; round <= resumes; round++) {
    await thread.call("thread/stop");
    const { prompt } = await thread.call("thread/resume", { prompt: model.say(`Reply ${round}`), env: instance.env });
    await thread.finished(prompt);
    expect(model.turns.at(-1).text.match(/Reply \d+/g)).toHaveLength(round);
  }
  await thread.call("thread/stop");

  // It is the next conversation in the folder that would delete a damaged one.
  const next = await Conversation.start(instance, { agent: "gemini", prompt: "Another" });
  await next.finished(next.firstPrompt);
  const ours = new RegExp(`-${(await thread.now()).nativeId.slice(0, 8)}\\.jsonl$`);
  const chats = filesIn(instance.home, ours);
  expect(chats).toHaveLength(1);
  expect(readFileSync(chats[0], "utf8")).toContain(`Reply ${resumes}`);

  const copy = readFileSync(filesIn(instance.state, ours).sort().at(-1), "utf8");
  expect(copy).toContain(`Reply ${resumes - 1}`);
  expect(copy).not.toContain(`Reply ${resumes}`);
});

test("holds a resumed prompt across the restart that follows a trust dialog", async () => {
  const { instance, model, thread } = await converse("gemini");
  await thread.turn(model.say("Remember me"));
  await thread.call("thread/stop");
  instance.write("home/.gemini/trustedFolders.json", "{}");

  const { prompt } = await thread.call("thread/resume", { prompt: model.say("Again"), env: instance.env });
  await thread.asks("Do you trust");
  await thread.call("thread/approve");
  await thread.finished(prompt);
  expect(model.turns.at(-1).text).toContain("Remember me");
});

test("asks for trust in a worktree only if its repository has none", async () => {
  const { instance, model } = await withRealAgent("gemini", { trusted: false });
  initRepository(instance);
  const stranger = await Conversation.start(instance, { agent: "gemini", prompt: "Hello", branch: "untrusted" });
  await stranger.asks("Do you trust");
  await stranger.call("thread/stop");

  const rules = JSON.stringify({ [instance.project]: "TRUST_FOLDER" });
  const file = instance.write("home/.gemini/trustedFolders.json", rules);
  const thread = await Conversation.start(instance, { agent: "gemini", prompt: model.say("Here"), branch: "trusted" });
  await thread.finished(thread.firstPrompt);
  expect(readFileSync(file, "utf8")).toBe(rules);
});

test("holds a person's keys until a resumed chat has loaded", async () => {
  const { instance, model, thread } = await converse("gemini");
  await thread.turn(model.say("Remember me"));
  await thread.call("thread/stop");
  await thread.call("thread/resume", { env: instance.env });
  const client = await instance.connect();
  const { stream } = await client.request("terminal/attach", { thread: thread.key });
  await client.request("terminal/input", { stream, data: "Typed early" });

  await expect.poll(() => thread.screen(), { timeout: 60_000, interval: 20 }).toContain("> Typed early");
  expect((await thread.now()).state).toBe("idle");
  await client.request("terminal/input", { stream, data: "\x05" });
  await client.request("terminal/input", { stream, data: "\r" });
  expect((await model.asked("Typed early")).text).toContain("Remember me");
});

test("tells two chats apart that are cleared at once in one folder", async () => {
  const { instance, model, thread } = await converse("gemini");
  let threads = [thread, await Conversation.start(instance, { agent: "gemini" })];
  for (const each of threads) await each.turn(model.say("Before"));

  for (const losesLog of [false, true]) {
    await Promise.all(threads.map(async (each) => each.finished(await each.send("/clear", { raw: true }))));
    // Gemini rewrites its log without a lock, and what is typed at once can be missing from it.
    if (losesLog) instance.write("home/.gemini/tmp/project/logs.json", "[]");
    const cleared = threads;
    threads = [];
    for (const [index, each] of cleared.entries()) {
      // It has moved already unless the two were too close to tell apart before a prompt.
      const current = new Conversation(instance, (await each.now()).continuedAs ?? each.key);
      const reply = `After in ${index}, ${losesLog}`;
      await current.turn(model.say(reply));
      const { key, nativeId } = await instance.thread((await each.until("stopped")).continuedAs);
      const [chat] = filesIn(instance.home, new RegExp(`-${nativeId.slice(0, 8)}\\.jsonl$`));
      expect(readFileSync(chat, "utf8")).toContain(reply);
      threads.push(new Conversation(instance, key));
    }
  }
  expect((await thread.call("thread/resume")).thread.key).toBe(thread.key);
});

test("follows a person through clear, resume, rewind and compress", async () => {
  const { instance, model, thread } = await converse("gemini");
  const command = async (on, text) => on.finished(await on.send(text, { raw: true }));
  const press = async (on, sign, data) => {
    await expect.poll(() => on.screen(), { timeout: 30_000 }).toMatch(sign);
    await on.call("terminal/keys", { data });
  };
  await thread.turn(model.say("Kept"));
  await thread.turn(model.say("Taken back"));
  await command(thread, "/clear");
  const other = new Conversation(instance, (await thread.until("stopped")).continuedAs);
  await other.turn(model.say("Elsewhere"));

  await command(other, "/resume");
  await press(other, /❯ #1/, "\x1b[B");
  await press(other, /❯ #2/, "\r");
  expect((await other.until("stopped")).continuedAs).toBe(thread.key);

  await command(thread, "/rewind");
  await press(thread, /● Stay at/, "\x1b[A");
  await press(thread, /● Please do case-2/, "\r");
  await press(thread, /● 1\. Rewind conversation/, "1");
  await press(thread, /▄\n > Please do case-2-end\n▀+\n workspace/, "\x03");
  await thread.turn(model.say("Rewound"));
  expect(model.turns.at(-1).text.match(/Kept|Taken back|Elsewhere/g)).toEqual(["Kept"]);

  await thread.turn(model.script(() => ({ content: "Costly", usage: { promptTokenCount: 100_000 } })));
  model.aside = () => ({ content: "<state_snapshot>All in short</state_snapshot>" });
  await command(thread, "/compress");
  await expect.poll(() => thread.screen(), { timeout: 30_000 }).toContain("history compressed");
  const prompt = await thread.send(model.run("touch after"));
  expect((await thread.asks("touch after")).detail.command).toBe("touch after");
  await thread.call("thread/approve");
  await thread.finished(prompt);
  await thread.call("thread/restart", { env: instance.env });
  await thread.turn(model.say("Still here"));
  expect(model.turns.at(-1).text).toMatch(/All in short.*The command has ended/s);
});

test("gets through a first run without a terminal, and asks for a login only where there is no key", async () => {
  const { instance, model } = await withRealAgent("gemini", { trusted: false });
  const settings = JSON.parse(readFileSync(join(instance.home, ".gemini/settings.json"), "utf8"));
  instance.write("home/.gemini/settings.json", JSON.stringify({ ...settings, security: undefined }));
  const { GEMINI_API_KEY, ...env } = instance.env;
  const keyless = await Conversation.start(instance, { agent: "gemini", prompt: "Kept", yolo: true, env });
  expect((await keyless.until("waiting")).waitingFor.kind).toBe("auth");
  expect((await keyless.call("prompt/list")).prompts).toMatchObject([{ state: "queued", heldBecause: "auth" }]);
  await keyless.call("thread/stop");

  const thread = await Conversation.start(instance, { agent: "gemini", prompt: model.say("Logged in") });
  await thread.asks("Do you trust");
  await thread.call("thread/approve");
  expect((await thread.asks("It has found GEMINI_API_KEY")).kind).toBe("question");
  await thread.call("thread/answer", { text: "Use Gemini API Key" });
  const request = await thread.asks("Use the API key");
  expect(JSON.stringify(request)).not.toContain(GEMINI_API_KEY);
  await thread.call("thread/answer", { text: request.options[0] });
  await thread.finished(thread.firstPrompt);
});

test("follows a turn on the screen where the title is switched off", async () => {
  const { instance, model } = await withRealAgent("gemini");
  instance.write("project/.gemini/settings.json", JSON.stringify({ ui: { hideWindowTitle: true } }));
  const thread = await Conversation.start(instance, { agent: "gemini", prompt: model.run("touch made") });
  await thread.asks("touch made");
  await thread.call("thread/approve");
  await thread.finished(thread.firstPrompt);
  await thread.turn(model.say("Quick"));
  expect((await thread.now()).stateSource).toBe("screen");
});
