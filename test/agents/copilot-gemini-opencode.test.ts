import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Conversation, converse } from "./support/conversation.ts";
import { shared, withRealAgent } from "./support/harness.ts";

const choices = (...labels) => labels.map((label) => ({ label, description: `Take ${label}` }));
const colour = { question: "Which colour?", header: "Colour", options: choices("Red", "Green") };
const size = { question: "Which size?", header: "Size", options: choices("Small", "Large") };

const agents = [
  {
    id: "copilot",
    otherModel: "gpt-5-mini",
    form: {
      name: "ask_user",
      input: {
        message: "Describe it",
        requestedSchema: {
          properties: {
            colour: { type: "string", title: "Which colour?" },
            size: { type: "array", title: "Which size?", items: { type: "string", enum: ["Small", "Large"] } },
          },
        },
      },
    },
  },
  {
    id: "gemini",
    otherModel: "gemini-2.5-pro",
    reviewsForm: true,
    form: {
      name: "ask_user",
      input: {
        questions: [
          { ...colour, type: "text", options: undefined },
          { ...size, type: "choice", multiSelect: true },
        ],
      },
    },
  },
  {
    id: "opencode",
    otherModel: "mock/m2",
    reviewsForm: true,
    form: { name: "question", input: { questions: [colour, { ...size, multiple: true }] } },
  },
];

describe.each(agents)("$id", ({ id, otherModel, form, reviewsForm }) => {
  const idle = shared((options) => converse(id, {}, options));

  test("goes through a form question by question", async () => {
    const { model, thread } = await idle();
    const prompt = await thread.send(model.call(form));
    await thread.asks("Which colour?");
    await thread.call("thread/answer", { text: "Deep purple" });
    expect((await thread.asks("Which size?")).options).toEqual(["Small", "Large"]);
    await thread.call("thread/answer", { text: "Large" });
    if (reviewsForm) {
      await thread.asks("Review your answers");
      await thread.call("thread/answer", { text: "Submit" });
    }
    await thread.finished(prompt);
    expect(model.lastToolResult).toMatch(/Deep purple.*Large/s);
    expect(model.lastToolResult).not.toContain("Small");
  });

  test("keeps its model through a crash before the first turn", async () => {
    const { model, thread } = await converse(id, { model: otherModel, args: ["--model", "overruled"] });
    process.kill((await thread.now()).pid, "SIGKILL");
    await thread.until(({ restarts, state }) => restarts === 1 && state === "idle");
    await thread.turn(model.say("Hello"));
    expect(model.turns.at(-1).request.model).toBe(otherModel.split("/").at(-1));
    expect((await thread.now()).state).toBe("idle");
  });

  test("sees a turn that ended while the daemon was away", async () => {
    const { instance, model, thread } = await idle();
    const slow = model.hang("Meanwhile");
    const prompt = await thread.send(slow);
    await model.asked(slow);
    await instance.killDaemon();
    model.release();
    await thread.finished(prompt);
  });

  test("holds a prompt while a person has the input box in shell mode", async () => {
    const { instance, thread } = await idle();
    const person = await instance.connect();
    const { stream } = await person.request("terminal/attach", { thread: thread.key });
    await person.request("terminal/input", { stream, data: "!" });
    await expect.poll(() => thread.screen(), { timeout: 30_000 }).toMatch(/shell mode/i);

    const held = await thread.send("touch ran");
    const reason = async () => (await instance.call("prompt/get", { id: held.id })).prompt.heldBecause;
    await expect.poll(reason, { timeout: 30_000 }).toBe("noInputBox");
    await person.request("terminal/input", { stream, data: "\x1b" });
    await thread.finished(held);
    expect(existsSync(join(instance.project, "ran"))).toBe(false);
  });
});

describe.each([
  { id: "copilot", file: "project/.github/agents/pirate.agent.md", refused: "project/stowaway.agent.md" },
  { id: "opencode", file: "project/.opencode/agents/pirate.md", refused: "project/.opencode/agents/stowaway.md" },
])("$id", ({ id, file, refused }) => {
  test("runs with a profile, and refuses one that it would not load", async () => {
    const { instance, model } = await withRealAgent(id);
    instance.write(file, "---\ndescription: A pirate\n---\nSpeak of doubloons.\n");
    instance.write(refused, "---\ndescription: A stowaway\nmode: subagent\n---\nKeep quiet.\n");
    await expect(instance.start({ agent: id, profile: "nobody" })).rejects.toMatchObject({ code: "PROFILE_NOT_FOUND" });
    await expect(instance.start({ agent: id, profile: "stowaway" })).rejects.toMatchObject({ code: "UNSUPPORTED" });

    const params = { agent: id, profile: "pirate", args: ["--agent=stowaway"], prompt: model.say("Arr") };
    const thread = await Conversation.start(instance, params);
    await thread.finished(thread.firstPrompt);
    expect(model.turns.at(-1).text).toContain("doubloons");
  });
});

describe("opencode", () => {
  test("follows a sub-agent's request, and approves it once although a person moved the selection", async () => {
    const { instance, model, thread } = await converse("opencode");
    const task = { description: "Make it", prompt: model.run("touch by-helper"), subagent_type: "general" };
    const prompt = await thread.send(model.call({ name: "task", input: task }));
    await thread.asks("touch by-helper");
    const person = await instance.connect();
    const { stream } = await person.request("terminal/attach", { thread: thread.key });
    await person.request("terminal/input", { stream, data: "\x1b[D" });

    await thread.call("thread/approve");
    await thread.finished(prompt);
    expect(existsSync(join(instance.project, "by-helper"))).toBe(true);
    expect((await thread.now()).continuedAs).toBeUndefined();
  });

  test("is approved by key where its mouse is switched off", async () => {
    const { instance, model, thread } = await converse("opencode", {}, { env: { OPENCODE_DISABLE_MOUSE: "1" } });
    const prompt = await thread.send(model.run("touch made"));
    await thread.asks("touch made");
    await expect(thread.call("thread/approve", { always: true })).rejects.toMatchObject({ code: "UNSUPPORTED" });
    await thread.call("thread/approve");
    await thread.finished(prompt);
    expect(existsSync(join(instance.project, "made"))).toBe(true);
  });

  test("is read from its screen when it loads no plugins", async () => {
    const { model, thread } = await converse("opencode", { args: ["--pure"] });
    const prompt = await thread.send(model.run("touch made"));
    await thread.until("waiting");
    await thread.call("thread/approve");
    await thread.finished(prompt);
    expect((await thread.now()).stateSource).toBe("screen");
  });
});
