import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Conversation, converse } from "./support/conversation.ts";
import { withRealAgent } from "./support/harness.ts";

describe("claude", () => {
  test("asks several questions one by one, and takes several options for one", async () => {
    const { model, thread } = await converse("claude");
    const options = ["Red", "Green", "Blue"].map((label) => ({ label, description: "A colour" }));
    const questions = [
      { question: "Which one?", header: "One", multiSelect: false, options },
      { question: "Which others?", header: "Others", multiSelect: true, options },
    ];
    const prompt = await thread.send(model.call({ name: "AskUserQuestion", input: { questions } }));
    for (const [question, text] of [
      ["Which one?", "2"],
      ["Which others?", "Red, Blue"],
      ["Submit", "1"],
    ]) {
      await thread.call("thread/answer", { request: (await thread.asks(question)).id, text });
    }
    await thread.finished(prompt);
    expect(model.lastToolResult).toMatch(/Which one\?.*Green.*Which others\?.*Red, Blue/s);
  });

  test("approves one edit without allowing the next", async () => {
    const { instance, model, thread } = await converse("claude");
    const write = (name) =>
      model.call({ name: "Write", input: { file_path: join(instance.project, name), content: "1. No\n2. Yes\n" } });
    const first = await thread.send(write("first"));
    await thread.asks("first");
    await thread.call("thread/approve");
    await thread.finished(first);
    expect(readFileSync(join(instance.project, "first"), "utf8")).toBe("1. No\n2. Yes\n");
    await thread.send(write("second"));
    await thread.asks("second");
  });

  test("approves a plan without approving the edits that follow", async () => {
    const { instance, model, thread } = await converse("claude", { args: ["--permission-mode", "plan"] });
    const plan = model.script((step) => {
      // The first call fails, and says where the plan belongs.
      if (step === 1) writeFileSync(/\/\S+\.md/.exec(model.lastToolResult)[0], "1. Think\n2. Write\n");
      return step < 2
        ? { toolCalls: [{ name: "ExitPlanMode", arguments: '{"plan":"Think"}' }] }
        : { content: "Planned" };
    });
    instance.write("home/.claude/plans/.keep", "");
    const planning = await thread.send(plan);
    expect((await thread.until("waiting")).waitingFor.kind).toBe("permission");
    await thread.call("thread/approve");
    await thread.finished(planning);
    await thread.send(
      model.call({ name: "Write", input: { file_path: join(instance.project, "asked"), content: "" } }),
    );
    await thread.asks("asked");
  });

  test("shows the start-up dialogs that it does not report", async () => {
    const { instance, model } = await withRealAgent("claude", {
      env: { ANTHROPIC_API_KEY: "made-up-key-of-some-length" },
    });
    instance.write("home/.claude/settings.json", "{}");
    const thread = await Conversation.start(instance, { agent: "claude", yolo: true, prompt: model.say("Through") });
    for (const summary of ["custom API key", "Bypass Permissions"]) {
      await thread.call("thread/approve", { request: (await thread.asks(summary)).id });
    }
    await thread.finished(thread.firstPrompt);
  });

  test("runs as one of its custom agents, and refuses one that it does not have", async () => {
    const { instance, model } = await withRealAgent("claude");
    instance.write("project/.claude/agents/file.md", "---\nname: poet\ndescription: Rhymes\n---\nAnswer in verse.");
    await expect(instance.start({ agent: "claude", profile: "file" })).rejects.toMatchObject({
      code: "PROFILE_NOT_FOUND",
    });
    const thread = await Conversation.start(instance, { agent: "claude", profile: "poet", prompt: model.say("Roses") });
    await thread.finished(thread.firstPrompt);
    expect(model.turns[0].text).toContain("Answer in verse.");
  });
});
