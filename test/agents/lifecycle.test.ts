import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { gone } from "../support/processes.ts";
import { conversationOf } from "../support/scripted-acp.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { setups, shared, withRealAgent } from "./support/harness.ts";

const awkward = [
  `-n "double" 'single' $(touch pwned) \`touch pwned\` $HOME; é 😀 漢字\nsecond line\n\n  indented`,
  "update",
  "ends in a backslash \\",
  "ends in @mention",
];

describe.each(setups)("$id in a terminal", ({ id, newConversation, tools }) => {
  const idle = shared((options) => converse(id, {}, options));

  test("gets every prompt byte for byte", async () => {
    const { instance, model } = await withRealAgent(id);
    const arrived = (text) => expect(model.turns.at(-1).prompt).toContain(text);
    let thread: Conversation;
    for (const prompt of awkward.slice(0, 2)) {
      await thread?.call("thread/stop");
      thread = await Conversation.start(instance, { agent: id, prompt });
      await thread.finished(thread.firstPrompt);
      arrived(prompt);
    }
    for (const text of awkward) {
      await thread.turn(text);
      arrived(text);
    }
    expect(readdirSync(instance.project)).toEqual([]);
  });

  test("takes one approval for one of two requests that read the same, even while it is frozen", async () => {
    const { instance, model, setup, thread } = await idle();
    const { name, input } = setup.tools.shell("mktemp made.XXXX");
    instance.linkTool("mktemp");
    const call = { name, arguments: JSON.stringify(input) };
    const prompt = await thread.send(
      model.script((step) => (step ? { content: "Done" } : { toolCalls: [call, call] })),
    );

    const first = await thread.asks("mktemp");
    const { pid } = await thread.now();
    process.kill(-pid, "SIGSTOP");
    const approving = thread.call("thread/approve", { request: first.id });
    // Longer than agentd waits before it types an answer again.
    await delay(id === "claude" || id === "codex" ? 2500 : 7000);
    process.kill(-pid, "SIGCONT");
    await approving;
    const second = await thread.asks("mktemp");
    expect(second.id).not.toBe(first.id);
    await thread.call("thread/deny", { request: second.id });
    await thread.ended(prompt);
    expect(readdirSync(instance.project).length).toBeLessThan(2);
  });

  test("does not send a long prompt again after its interrupt", async () => {
    const { instance, model, thread } = await idle();
    const hanging = model.hang();
    const prompt = await thread.send(`${hanging}${"\nand more".repeat(40)}`);
    await Promise.all([model.asked(hanging), thread.until("working")]);
    await thread.call("thread/interrupt");
    await thread.ended(prompt);
    const next = model.say("Only this");
    expect((await instance.json(["send", thread.key, "--wait", next])).reply).toBe("Only this");
    expect((await conversationOf(instance, thread.key)).findLast(({ kind }) => kind === "user").text.trim()).toBe(next);
  });

  test("prints its reply for new --wait and send --wait, and fails them on a 401", async () => {
    const { instance, model } = await withRealAgent(id);
    const first = await instance.ctl(["new", "-a", id, "--wait", model.say("The first reply")]);
    expect(first).toMatchObject({ code: 0, stdout: "The first reply\n" });
    const second = await instance.ctl(["send", ".", "--wait", model.say("The second reply")]);
    expect(second).toMatchObject({ code: 0, stdout: "The second reply\n" });
    expect(await instance.ctl(["send", ".", "--wait", model.refuse(401)])).toMatchObject({ code: 1, stdout: "" });
  });

  test("comes back from a crash in the same conversation, and does not repeat the cut prompt", async () => {
    const { model, thread } = await idle();
    await thread.turn(model.say("Before the crash"));
    const slow = model.hang();
    const cut = await thread.send(slow);
    await model.asked(slow);
    const { pid, nativeId } = await thread.until("working");

    process.kill(pid, "SIGKILL");
    expect(await thread.ended(cut)).toMatchObject({ state: "failed", outcome: "cut" });
    await thread.turn(model.say("After the crash"));
    expect(model.turns).toHaveLength(3);
    expect(model.turns.at(-1).text).toContain("Before the crash");
    expect(await thread.now()).toMatchObject({ nativeId, restarts: 1 });
  });

  test("stops, resumes and continues one conversation, with its YOLO", async () => {
    const { instance, model, thread } = await converse(id, { yolo: true });
    await thread.turn(model.say("Remember me"));
    const { pid } = await thread.now();
    await thread.call("thread/stop");
    await gone(pid);

    const touch = model.call((tools.yoloShell ?? tools.shell)("touch unasked"));
    const resumed = await thread.call("thread/resume", { prompt: touch, env: instance.env });
    await thread.finished(resumed.prompt);
    expect(existsSync(join(instance.project, "unasked"))).toBe(true);
    await thread.call("thread/stop");

    const prompt = model.say("Continued");
    const continued = await instance.call("thread/continue", {
      agent: id,
      cwd: instance.project,
      env: instance.env,
      prompt,
    });
    expect(continued.thread.key).toBe(thread.key);
    await thread.finished(continued.prompt);
    expect(model.turns.at(-1).text).toContain("Remember me");
  });

  test("launches a thread without a turn again, and refuses one whose conversation is gone", async () => {
    const { instance, model, thread } = await converse(id);
    await thread.call("thread/stop");
    await thread.turn(model.say("First"));
    await thread.call("thread/stop");

    for (const name of readdirSync(instance.home)) rmSync(join(instance.home, name), { recursive: true });
    await expect(thread.call("thread/resume")).rejects.toMatchObject({ code: "THREAD_NOT_RESUMABLE" });
    expect((await thread.now()).state).toBe("stopped");
  });

  test(`moves to a new thread on ${newConversation}`, async () => {
    const { instance, model, thread } = await idle();
    const since = await instance.seq();
    await thread.turn(model.say("In the old one"));
    const old = await thread.now();
    await expect(thread.send(newConversation)).rejects.toMatchObject({ code: "RAW_REQUIRED" });
    await thread.send(newConversation, { raw: true });
    await thread.finished(await thread.send(model.say("In the new one")));

    const { continuedAs, stopReason } = await thread.until("stopped");
    expect(stopReason).toBe("cleared");
    const next = await instance.thread(continuedAs);
    const turns = (await instance.events()).filter(({ type, seq }) => type === "turn.ended" && seq > since);
    expect(turns.map(({ key }) => key)).toEqual([old.key, next.key]);
    expect(next.pid).toBe(old.pid);
    expect(next.nativeId).not.toBe(old.nativeId);
    expect(model.turns.at(-1).text).not.toContain("In the old one");
  });
});
