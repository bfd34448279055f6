import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/instance.ts";
import { processesWith } from "../support/processes.ts";
import { recorded, scriptedRecord } from "../support/scripted.ts";
import { editorInstance, run } from "./support/programs.ts";

/** Each command ends with acpx's background process, so the next one has to load the thread again. */
function acpxIn({ env, project, dir }) {
  const acpx = join(root, "test/agents/node_modules/.bin/acpx");
  const common = ["--agent", "agentctl acp -a scripted", "--ttl", "1"];
  return async (...args) => {
    const result = await run(acpx, [...common, ...args], { env, cwd: project });
    await expect.poll(() => processesWith(dir).filter(({ command }) => command.includes("acpx"))).toEqual([]);
    return result;
  };
}

test("acpx runs a turn and answers its permission request, and the thread outlives it", async () => {
  const instance = editorInstance();
  const { stdout } = await acpxIn(instance)("--approve-all", "--format", "quiet", "exec", "permission touch a");
  expect(stdout.trim()).toBe("ran touch a");
  expect(scriptedRecord(instance, "approved")).toMatchObject([{ command: "touch a", always: false }]);
  expect((await instance.call("thread/list")).threads).toMatchObject([{ state: "idle", transport: "acp" }]);
});

test("acpx comes back to one thread for prompts, modes, models and cancelling", async () => {
  const instance = editorInstance();
  const acpx = acpxIn(instance);
  await acpx("sessions", "new");
  await acpx("prompt", "hello");
  await acpx("set-mode", "plan");
  await acpx("set", "model", "large");
  expect((await acpx("--format", "quiet", "prompt", "history")).stdout.trim()).toBe("prompts so far: 2");

  const slow = acpx("prompt", "slow");
  await recorded(instance, "prompt", 3);
  await acpx("cancel");
  expect((await slow).stdout).toContain("cancelled");

  const { threads } = await instance.call("thread/list");
  expect(threads).toMatchObject([{ mode: "plan", model: "large", lastTurn: { outcome: "cancelled" } }]);
  expect((await acpx("sessions", "list")).stdout).toContain(threads[0].key);
  expect(scriptedRecord(instance, "launch")).toHaveLength(1);
});
