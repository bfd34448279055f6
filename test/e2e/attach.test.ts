import { expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";
import { isAlive } from "../support/processes.ts";
import { ctlInTerminal } from "../support/pty.ts";
import { recorded, scriptedAgent } from "../support/scripted.ts";

const detach = "\x1c";
/** Alternate screen, hidden cursor, mouse, focus, keypad and the kitty keyboard, as the real agents set them. */
const fullScreen = "\\e[?1049h\\e[?25l\\e[?1002;1006h\\e[?1004h\\e=\\e[>5u";

async function attached(prompt, { config = {}, ...size } = {}) {
  const instance = createInstance({ agents: [scriptedAgent()], config });
  const { key } = await instance.start({ agent: "scripted", prompt });
  await recorded(instance, "turnEnded");
  const attach = async (options = {}) => {
    const terminal = ctlInTerminal(instance, ["attach", key], options);
    await terminal.sees("ready>");
    return terminal;
  };
  return { instance, key, attach, terminal: await attach(size) };
}

function expectClean({ emulator }) {
  expect(emulator.buffer.active.type).toBe("normal");
  expect(emulator.modes).toMatchObject({
    applicationKeypadMode: false,
    bracketedPasteMode: false,
    mouseTrackingMode: "none",
    sendFocusMode: false,
  });
  expect(emulator._core.coreService.isCursorHidden).toBe(false);
}

test("shows the screen and scrollback, takes keys and sizes, and leaves the thread running", async () => {
  const lines = Array.from({ length: 60 }, (_, n) => `line-${n}-日本語`);
  const { instance, key, terminal } = await attached(`print ${lines.join("\\eE")}`, { columns: 100, rows: 20 });
  expect(terminal.screen({ scrollback: true })).toContain(lines.join("\n"));

  terminal.type("size\r");
  await terminal.sees("size 100x20");
  terminal.resize(70, 15);
  terminal.type("\x1b[200~pasted\nü🙂\x1b[201~\x1b[13;2umore\r");
  expect((await recorded(instance, "prompt", 3))[2].text).toBe("pasted\nü🙂\nmore");
  await terminal.sees("echo: pasted");
  terminal.type("size\r");
  await terminal.sees("size 70x15");

  terminal.type(detach);
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
  expectClean(terminal);
  expect(isAlive((await instance.thread(key)).pid)).toBe(true);
});

test("restores the agent's modes, and undoes them on every way out", async () => {
  const { instance, key, attach, terminal } = await attached(`print ${fullScreen}`);
  const [signalled, stopped] = [await attach(), await attach()];
  expect(terminal.emulator.buffer.active.type).toBe("alternate");
  expect(terminal.emulator.modes).toMatchObject({ mouseTrackingMode: "drag", sendFocusMode: true });
  expect(terminal.output).toContain("\x1b[>5u");

  terminal.type("\x1b[92;5u");
  signalled.pty.kill("SIGTERM");
  await Promise.all([terminal.exited, signalled.exited]);
  await instance.call("thread/stop", { thread: key });
  await stopped.exited;
  for (const left of [terminal, signalled, stopped]) {
    expectClean(left);
    expect(left.output.split("\x1b[>5u").at(-1)).toMatch(/\x1b\[<\d+u.*\x1b\[\?1049l/);
  }
});

test("with two attached, both see everything and a query still gets one answer", async () => {
  const { instance, attach, terminal } = await attached("hello");
  const second = await attach();
  terminal.type("listen \\e[c\\e[5n\r");
  await Promise.all([terminal.sees("listening"), second.sees("listening")]);
  second.type("\x1b[<0;3;4M!");
  terminal.type(detach);
  await terminal.exited;
  second.type(".");
  expect((await recorded(instance, "heard"))[0].data).toBe("\x1b[?1;2c\x1b[0n\x1b[<0;3;4M!");
});

test("rides out the daemon's death and the agent's, and shows the last words of an agent that exits", async () => {
  const { instance, key, terminal } = await attached("hello", { config: { restart: { backoff: "1ms" } } });
  await instance.killDaemon();
  await terminal.sees(() => terminal.output.split("echo: hello").length > 2);
  terminal.type("after the daemon\r");
  await terminal.sees("echo: after the daemon");
  expect(terminal.screen({ scrollback: true }).match(/echo: hello/g)).toHaveLength(1);

  terminal.type("crash\r");
  await terminal.sees(/ready> crash\nready>/);
  await instance.until(key, ({ restarts, state }) => restarts === 1 && state === "idle");
  terminal.type("print good\\e[1mbye\rexit\r");
  expect(await terminal.exited).toMatchObject({ exitCode: 0 });
  expect(terminal.screen()).toContain("goodbye");
});

test("says when the daemon is away, and the configured key detaches even then", async () => {
  const { instance, terminal } = await attached(`print ${fullScreen}`, { config: { detachKey: "ctrl-]" } });
  await instance.call("daemon/stop");
  await terminal.sees("Ctrl-] detaches");
  terminal.type("\x1d");
  await terminal.exited;
  expectClean(terminal);
});

test("a flood ends on the agent's own screen, also for a client that was frozen meanwhile", async () => {
  const { instance, key, attach, terminal } = await attached("hello");
  const frozen = await attach();
  frozen.pty.kill("SIGSTOP");
  terminal.type("flood 5\r");
  const screen = await terminal.sees("flood over\nready>");
  frozen.pty.kill("SIGCONT");
  expect(await frozen.sees("flood over\nready>")).toBe(screen);
  expect(screen).toBe((await instance.call("terminal/screen", { thread: key })).text);
  expect(frozen.output.length).toBeLessThan(3_000_000);
});

test("a stream belongs to its client, and a stopped thread has only its last screen", async () => {
  const instance = createInstance({ agents: [scriptedAgent()] });
  const { key: thread } = await instance.start({ agent: "scripted", prompt: "hello" });
  await recorded(instance, "turnEnded");
  const client = await instance.connect();
  const closed = new Promise((resolve) => client.on("terminal/closed", resolve));
  const { stream } = await client.request("terminal/attach", { thread, size: { columns: 1000, rows: 500 } });
  const refuses = (method, params, code) => expect(instance.call(method, params)).rejects.toMatchObject({ code });

  await refuses("terminal/input", { stream, data: "x" }, "INVALID_PARAMS");
  await refuses("terminal/attach", { thread, size: { columns: 1001, rows: 500 } }, "INVALID_PARAMS");
  await instance.call("thread/stop", { thread });
  expect(await closed).toEqual({ stream, key: thread });
  await refuses("terminal/attach", { thread }, "THREAD_NOT_LIVE");
  await refuses("terminal/keys", { thread, data: "x" }, "THREAD_NOT_LIVE");
  expect((await instance.call("terminal/screen", { thread })).text).toContain("echo: hello");
});
