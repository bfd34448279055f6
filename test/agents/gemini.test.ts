import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Conversation, converse } from "./support/conversation.ts";
import { withRealAgent } from "./support/harness.ts";

const resumes = Number(process.env.GEMINI_RESUMES ?? 5);
const busyCores = Number(process.env.GEMINI_BUSY_CORES ?? availableParallelism());

const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path));

test("never lets a prompt race the loading of a resumed chat, however busy the machine", async () => {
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
}, 1_200_000);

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

test("tells two chats apart that are cleared one just after the other in one folder", async () => {
  const { instance, model, thread } = await converse("gemini");
  const threads = [thread, await Conversation.start(instance, { agent: "gemini" })];
  for (const each of threads) await each.turn(model.say("Before"));
  for (const each of threads) await each.finished(await each.send("/clear", { raw: true }));

  for (const [index, each] of threads.entries()) {
    // It has moved already unless the two were too close to tell apart before a prompt.
    const current = new Conversation(instance, (await each.now()).continuedAs ?? each.key);
    await current.finished(await current.send(model.say(`After in ${index}`)));
    const { nativeId } = await instance.thread((await each.until("stopped")).continuedAs);
    const [chat] = filesIn(instance.home, new RegExp(`-${nativeId.slice(0, 8)}\\.jsonl$`));
    expect(readFileSync(chat, "utf8")).toContain(`After in ${index}`);
  }
  expect((await thread.call("thread/resume")).thread.key).toBe(thread.key);
});

test("asks for a login, and keeps the first prompt", async () => {
  const { instance, model } = await withRealAgent("gemini");
  const settings = JSON.parse(readFileSync(join(instance.home, ".gemini/settings.json"), "utf8"));
  instance.write("home/.gemini/settings.json", JSON.stringify({ ...settings, security: undefined }));
  const thread = await Conversation.start(instance, { agent: "gemini", prompt: model.say("Logged in") });
  expect((await thread.until("waiting")).waitingFor.kind).toBe("auth");
  expect((await thread.call("prompt/list")).prompts).toMatchObject([{ state: "queued", heldBecause: "auth" }]);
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
