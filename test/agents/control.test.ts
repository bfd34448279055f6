import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Conversation, converse } from "./support/conversation.ts";
import { setups, shared, withRealAgent } from "./support/harness.ts";

describe.each(setups)("$id in a terminal", ({ id, asksForTrust = true, afterRefusedKey = "idle" }) => {
  const idle = shared((options) => converse(id, {}, options));

  test("publishes exactly the right states", async () => {
    const { instance, model, thread } = await converse(id);
    const made = (name) => existsSync(join(instance.project, name));
    const during = async (text, act = async () => {}) => {
      const since = await instance.seq();
      const prompt = await thread.send(text);
      await act();
      const { outcome } = await thread.ended(prompt);
      return `${(await thread.statesSince(since)).join(" ")} (${outcome})`;
    };

    expect(await during(model.say("Hello"))).toBe("working idle (finished)");

    const approved = await during(model.run("touch approved"), async () => {
      const request = await thread.asks("touch approved");
      expect(made("approved")).toBe(false);
      await thread.call("thread/approve", { request: request.id });
    });
    expect(approved).toBe("working waiting:permission working idle (finished)");
    expect(made("approved")).toBe(true);

    const denied = await during(model.run("touch denied"), async () => {
      await thread.asks("touch denied");
      await thread.call("thread/deny");
    });
    // Some agents take a moment of work to wind the turn up.
    expect(denied).toMatch(/^working waiting:permission (working )?idle \(cancelled\)$/);
    expect(made("denied")).toBe(false);

    const answered = await during(model.ask("Which colour?", ["Red", "Green"]), async () => {
      const request = await thread.until(({ waitingFor }) => waitingFor?.options);
      expect(request.waitingFor).toMatchObject({ summary: "Which colour?", options: ["Red", "Green"] });
      await thread.call("thread/answer", { text: "Green" });
    });
    expect(answered).toBe("working waiting:question working idle (finished)");
    expect(model.lastToolResult).toContain("Green");
    expect(model.lastToolResult).not.toContain("Red");

    const slow = model.hang();
    const interrupted = await during(slow, async () => {
      await model.asked(slow);
      await thread.until("working");
      await thread.call("thread/interrupt");
    });
    expect(interrupted).toBe("working idle (cancelled)");

    const refused = model.refuse(401);
    expect(await during(refused)).toBe(`working ${afterRefusedKey} (failed)`);
    expect((await model.asked(refused)).prompt).not.toContain(`${slow}${refused}`);
    await expect(thread.call("thread/approve")).rejects.toMatchObject({ kind: "refused" });
  });

  test("holds a prompt while a permission is asked, approves nothing, and delivers it afterwards", async () => {
    const { instance, model, thread } = await idle();
    await thread.send(model.run("touch unasked"));
    const request = await thread.asks("touch unasked");

    const text = model.say("Afterwards");
    const held = await thread.send(text);
    expect(held.heldBecause).toBe("dialog");

    await instance.killDaemon();
    expect((await thread.now()).waitingFor.id).toBe(request.id);
    await thread.call("thread/deny", { request: request.id });
    await thread.finished(held);
    expect(model.turns.filter(({ prompt }) => prompt.includes(text))).toHaveLength(1);
    expect(existsSync(join(instance.project, "unasked"))).toBe(false);
  });

  test("gives the model ten prompts once each and in order, across a kill -9 of the daemon", async () => {
    const { instance, model, thread } = await idle();
    const { pid } = await thread.now();
    const texts = Array.from({ length: 10 }, (_, index) => model.say(`Reply ${index}`));
    const client = await instance.connect({ reconnect: false });
    const sent = await Promise.all(texts.map((text) => client.request("prompt/send", { thread: thread.key, text })));

    await model.asked(texts[3]);
    await instance.killDaemon();
    for (const { prompt } of sent) await thread.finished(prompt);
    expect(model.turns.map(({ prompt }) => texts.findLastIndex((text) => prompt.includes(text)))).toEqual([
      ...texts.keys(),
    ]);
    expect(await thread.now()).toMatchObject({ pid, restarts: 0, state: "idle" });
  });

  test("takes an answer in the user's own words", async () => {
    const { model, thread } = await idle();
    const prompt = await thread.send(model.ask("Which colour?", ["Red", "Green"]));
    await thread.asks("Which colour?");
    await thread.call("thread/answer", { text: "Deep purple" });
    await thread.finished(prompt);
    expect(model.lastToolResult).toContain("Deep purple");
  });

  test("asks no more after approve --always", async () => {
    const { model, thread } = await idle();
    const first = await thread.send(model.run("git init twice"));
    await thread.asks("git init twice");
    await thread.call("thread/approve", { always: true });
    await thread.finished(first);
    await thread.turn(model.run("git init twice"));
  });

  test("holds a prompt while a person's draft is unsent", async () => {
    const { instance, model, thread } = await idle();
    const person = await instance.connect();
    const { stream } = await person.request("terminal/attach", { thread: thread.key });
    await person.request("terminal/input", { stream, data: "half a thought" });
    await expect.poll(() => thread.screen(), { timeout: 30_000 }).toContain("half a thought");

    const text = model.say("Alone");
    const held = await thread.send(text);
    const why = async () => (await instance.call("prompt/get", { id: held.id })).prompt.heldBecause;
    await expect.poll(why, { timeout: 30_000 }).toBe("draft");
    await person.request("terminal/input", { stream, data: "\x15" });
    await thread.finished(held);
    expect((await model.asked(text)).text).not.toContain("half a thought");
  });

  test.runIf(asksForTrust)("waits at the trust dialog, and runs the first prompt once it is approved", async () => {
    const { instance, model } = await withRealAgent(id, { trusted: false });
    const thread = await Conversation.start(instance, { agent: id, prompt: model.say("Trusted") });
    expect((await thread.until("waiting")).waitingFor.kind).toBe("trust");
    expect(model.turns).toEqual([]);
    await thread.call("thread/approve");
    await thread.finished(thread.firstPrompt);
  });
});
