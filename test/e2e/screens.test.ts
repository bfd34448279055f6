import { join } from "node:path";
import { expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { ctlInTerminal } from "../support/pty.ts";
import { recorded, scriptedRecord } from "../support/scripted.ts";
import { scriptedAcpAgent } from "../support/scripted-acp.ts";

const settings = { agents: [scriptedAcpAgent()], config: { defaultAgent: "scripted", restart: { backoff: "10ms" } } };
const detach = "\x1c";
const without = (text) => (screen) => !screen.includes(text);

function expectRestored({ emulator }) {
  expect(emulator.buffer.active.type).toBe("normal");
  expect(emulator.modes).toMatchObject({ bracketedPasteMode: false, wraparoundMode: true });
}

test("top lists, previews and drives threads", async () => {
  const instance = createInstance(settings);
  const title = "日本語のとても長いタイトル 🎉 ".repeat(4);
  const asking = await instance.start({ prompt: "permission make deploy", title });
  const quiet = await instance.start({ prompt: "hello", title: "quiet one", transport: "acp" });
  await instance.until(asking.key, "waiting");
  await instance.until(quiet.key, ({ unseen }) => unseen);

  const top = ctlInTerminal(instance, ["top"]);
  const [, , first, second] = (await top.sees("1. Yes")).split("\n");
  expect(first).toMatch(/^❯ ◆ waiting +scripted +日本語.*….*permission.* now$/);
  expect(second).toMatch(/○ idle +scripted +quiet one +new result +now$/);
  top.resize(50, 12);
  await top.sees((screen) => /^❯ ◆ waiting.* now$/m.test(screen) && screen.split("\n")[11]?.includes("y approve"));
  top.resize(80, 24);

  top.type("y");
  await top.sees("ran make deploy");
  top.type("/quiet\r");
  await top.sees("echo: hello");
  top.type("sfrom top\r");
  await top.sees("echo: from top");

  top.type("\r");
  await top.sees(/echo: from top.*detach/s);
  top.type(detach);
  await top.sees(/❯ ○ idle +scripted +quiet one +now/);
  top.type("x");
  await top.sees("No thread matches");
  top.type("u");
  await top.sees(/❯ · stopped +scripted +quiet one/);

  top.type("\x1b");
  await top.sees(without("/quiet"));
  top.type("cbrand new\r");
  await top.sees(/❯ .*brand new/);
  top.type("q");
  expect((await top.exited).exitCode).toBe(0);
  expectRestored(top);
});

test("the conversation view shows a turn, queues input and follows a switch to the terminal", async () => {
  const instance = createInstance(settings);
  const view = ctlInTerminal(instance, ["new", "--acp", "tour"], { rows: 50 });
  const screen = await view.sees(/The loop began at 1:.*○ idle/s);
  expect(screen).toMatch(/scripted · model small · mode ask/);
  expect(screen).toMatch(/╭ ✓ Run the tests npm test\n│ 1 failed\n╰ 11 passed/);
  expect(screen).toContain("▸ Thought");
  view.type("\x14");
  await view.sees("▾ Thought");
  view.type("\x1b[Z");
  await view.sees("mode code");

  view.type(`until ${join(instance.dir, "go")}\rafterwards\r`);
  await view.sees("queued › afterwards");
  instance.write("go", "");
  await view.sees(/echo: afterwards.*○ idle/s);

  await instance.json(["switch", ".", "--to", "terminal"]);
  await view.sees("ready>");
  await instance.json(["switch", ".", "--to", "acp"]);
  await view.sees("ctrl-t");
  view.type(`half a thought${detach}`);
  expect((await view.exited).exitCode).toBe(0);
  expect(view.screen()).toMatch(/Not sent: half a thought\nDetached/);
  expectRestored(view);
});

test("only a deliberate key answers a request, and every viewer sees the answer", async () => {
  const instance = createInstance(settings);
  const { key } = await instance.start({ transport: "acp" });
  const [typist, watcher] = [ctlInTerminal(instance, ["attach", key]), ctlInTerminal(instance, ["attach", key])];
  await typist.sees("○ idle");
  typist.type("sa");
  await instance.call("prompt/send", { thread: key, text: "permission rm -r build" });
  await typist.sees("first send your draft");
  await watcher.sees("y allow");
  typist.type("y!");
  watcher.type("\x1b[200~y\x1b[201~");
  await typist.sees("› say!");
  await watcher.sees("› y");

  await instance.killDaemon();
  await instance.until(key, "waiting");
  watcher.type("\x03");
  await watcher.sees("y allow");
  expect(scriptedRecord(instance, "approved")).toEqual([]);
  watcher.type("n");
  await recorded(instance, "denied");
  await typist.sees(without("Allow this?"));

  watcher.type("question Which one?\r");
  await watcher.sees("answer ›");
  watcher.type("2\r");
  await recorded(instance, "answered");
  typist.pty.kill("SIGTERM");
  await instance.call("thread/stop", { thread: key });
  await Promise.all([typist.exited, watcher.exited]);
  expect(watcher.screen()).toContain("is stopped");
  expectRestored(typist);
});

test("attach follows a fallback to the terminal, and gives a failed agent's last words", async () => {
  const instance = createInstance({
    agents: [scriptedAcpAgent({ acpFlags: "--hang initialize" })],
    config: { ...settings.config, acp: { startTimeout: "1s" } },
  });
  const view = ctlInTerminal(instance, ["new", "--acp", "--no-restart", "hello"]);
  await view.sees("echo: hello");
  expect(view.screen({ scrollback: true })).toContain("Structured view unavailable — using terminal mode");
  view.type("crash 7\r");
  expect((await view.exited).exitCode).toBe(1);
  expect(view.screen()).toMatch(/has failed \(.*7\)\. Its last output:.*echo: hello/s);
});

test("keys that were typed before the view opened are a message, and one sent after a stop starts the daemon", async () => {
  const instance = createInstance(settings);
  const { key } = await instance.start({ transport: "acp", prompt: "permission rm -r build" });
  await instance.until(key, "waiting");
  const view = ctlInTerminal(instance, ["attach", key]);
  view.type("you must not\r");
  await view.sees("queued › you must not");

  await instance.killDaemon("SIGTERM");
  await view.sees("reconnecting");
  view.type("are you there\r");
  await view.sees("queued › are you there");
  expect(scriptedRecord(instance, "approved")).toEqual([]);
});

test("a fallback carries a prompt that was typed in the view, and holds back the keys typed during its warning", async () => {
  const instance = createInstance({
    agents: [scriptedAcpAgent({ acpFlags: "--hang initialize" })],
    config: { ...settings.config, acp: { startTimeout: "3s" } },
  });
  const view = ctlInTerminal(instance, ["new", "--acp"]);
  view.type("hello\r");
  await view.sees("Structured view unavailable");
  view.type("and more\r");
  await view.sees("echo: hello");
  expect(view.screen({ scrollback: true })).toContain("Not sent: and more");
  expect(scriptedRecord(instance, "prompt")).toMatchObject([{ text: "hello" }]);
});
