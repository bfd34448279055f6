import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { ctlInTerminal } from "../support/pty.ts";
import { Conversation, converse } from "./support/conversation.ts";
import { setups } from "./support/harness.ts";

const patience = { timeout: 60_000 };

test.each(setups)("a person works with $id through attach", async ({ id, newConversation }) => {
  const { instance, model, thread } = await converse(id);
  await thread.turn(model.say("Wide 漢字 and 🙂"));
  const terminal = ctlInTerminal(instance, ["attach", thread.key], { columns: 100, rows: 40 });
  const mirrors = (viewed) => vi.waitFor(async () => expect(terminal.screen()).toBe(await viewed.screen()), patience);
  // A busy agent takes Enter for a part of the text before it, so a person presses it again.
  const enterUntil = async (taken) => {
    for (await delay(500); !(await taken()); await delay(3000)) terminal.type("\r");
  };
  const submit = async (text, taken = () => model.turns.some(({ prompt }) => prompt.includes(text))) => {
    terminal.type(text);
    await terminal.sees(text);
    await enterUntil(taken);
  };
  await terminal.sees("Wide 漢字 and 🙂");
  await mirrors(thread);

  terminal.type("\x1a");
  await delay(5000);
  await submit(model.run("touch approved-by-hand"));
  await thread.asks("approved-by-hand");
  await instance.killDaemon();
  terminal.resize(90, 36);
  await enterUntil(() => existsSync(join(instance.project, "approved-by-hand")));
  await thread.turn(model.say("The queue moves on"));
  await terminal.sees("The queue moves on");
  await mirrors(thread);

  await submit(newConversation, () => !terminal.screen().includes("The queue moves on"));
  // Some agents name a conversation only at its first prompt.
  await submit(model.say("A fresh start"));
  const { continuedAs } = await thread.until(({ continuedAs }) => continuedAs);
  await instance.killDaemon();
  const next = new Conversation(instance, continuedAs);
  await next.turn(model.say("In the next thread"));
  await terminal.sees("In the next thread");

  terminal.type("\x1b[92;5u");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
  expect(terminal.emulator.buffer.active.type).toBe("normal");
  expect(terminal.emulator.modes).toMatchObject({ bracketedPasteMode: false, mouseTrackingMode: "none" });
});
