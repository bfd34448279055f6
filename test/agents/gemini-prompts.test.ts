import { expect, test } from "vitest";
import { awkwardPrompts, misdelivered } from "./support/awkward-prompts.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { withRealAgent } from "./support/harness.ts";

const own = ["[Pasted Text: 6 lines]", "\\@escaped", "me@example.com", "left\u200eright", "./notes.txt", "@shot.png"];
const wholes = ["./notes.txt", "'./notes.txt' ./notes.txt", "?", "? what", "quit"];

test(
  "delivers awkward prompts as written",
  { tags: ["exhaustive"] },
  async () => {
    const { thread, ...world } = await converse("gemini");
    world.instance.write("project/notes.txt", "Private\n");
    expect(await misdelivered(world, thread.key, [...awkwardPrompts(own), ...wholes])).toEqual([]);

    const sent = async (text) => {
      const { id } = await thread.send(text);
      await thread.finished({ id });
      return (await world.instance.call("prompt/get", { id, reply: true })).prompt;
    };
    expect((await sent("Read @notes.txt")).altered).toBeUndefined();
    expect((await sent("Write to me@notes")).altered).toContain("me @notes.txt");
  },
  900_000,
);

test("fails a prompt that a hook blocks with the hook's reason, and goes on in vim mode with Enter rebound", async () => {
  const { instance, model } = await withRealAgent("gemini");
  instance.write("project/hook.sh", `if grep -q secret; then echo '{"decision":"deny","reason":"No secrets"}'; fi`);
  const hooks = { BeforeAgent: [{ hooks: [{ type: "command", command: "sh hook.sh" }] }] };
  instance.write("project/.gemini/settings.json", JSON.stringify({ hooks, general: { vimMode: true } }));
  const bind = (...pairs) =>
    instance.write("home/.gemini/keybindings.json", JSON.stringify(pairs.map(([command, key]) => ({ command, key }))));
  bind(
    ["-input.submit", "enter"],
    ["input.newline", "enter"],
    ["-input.newline", "alt+enter"],
    ["input.submit", "alt+enter"],
  );

  const thread = await Conversation.start(instance, { agent: "gemini", prompt: "My first secret" });
  const blocked = { state: "failed", error: expect.stringContaining("No secrets") };
  expect(await thread.ended(thread.firstPrompt)).toMatchObject(blocked);
  await thread.turn("In insert mode");
  expect(await thread.ended(await thread.send("Another secret"))).toMatchObject(blocked);
  await thread.call("terminal/keys", { data: "\x1b" });
  await expect.poll(() => thread.screen(), { timeout: 30_000 }).toContain("for INSERT mode");
  await thread.turn("In normal mode");
  expect(model.turns.map(({ prompt }) => prompt)).toEqual(["In insert mode", "In normal mode"]);

  bind(["-input.submit", "enter"], ["input.submit", "f5"]);
  await thread.call("thread/restart", { env: instance.env });
  const unsendable = await thread.ended(await thread.send("Never"));
  expect(unsendable).toMatchObject({ state: "failed", error: expect.stringContaining("keybindings.json") });
});
