// What a prompt waits for in a repository of 50,000 files.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { compared, figure, interleave, scale, timed } from "./measure.mjs";

export const files = Math.round(50_000 * scale);

export async function largeRepository(lab) {
  symlinkSync(execFileSync("which", ["git"], { encoding: "utf8" }).trim(), join(lab.env.PATH, "git"));
  const cwd = join(lab.dir, "project");
  const git = (...args) =>
    lab.run([
      "git",
      "-C",
      cwd,
      "-c",
      "user.name=Bench",
      "-c",
      "user.email=bench@example.com",
      "-c",
      "gc.auto=0",
      ...args,
    ]);
  const fileAt = (n) => join(cwd, `folder${n % 500}`, `file${n}.txt`);
  for (let n = 0; n < 500; n++) mkdirSync(join(cwd, `folder${n}`), { recursive: true });
  for (let n = 0; n < files; n++) writeFileSync(fileAt(n), `File ${n}\n`);
  // Git reads again every file that is as new as its index.
  await delay(1100);
  for (const args of [["init"], ["add", "."], ["commit", "-q", "-m", "All"]]) await git(...args);
  return { cwd, git, fileAt };
}

/** A first checkpoint that outlasts its 30 seconds goes on in the background, and the turns have none until it is done. */
export async function untilRecorded(lab, thread) {
  for (let turn = 0; turn < 10; turn++) {
    await lab.run([...lab.agentctl, "send", thread, "hello", "--wait"]);
    if ((await lab.request("turn/list", { thread })).turns.at(-1).changes) return;
  }
  throw new Error("Ten turns had no checkpoints.");
}

export async function checkpoints(lab) {
  const { cwd, git, fileAt } = await largeRepository(lab);
  const thread = await lab.startThread({ agent: "instant", transport: "acp", cwd });
  let onDelivered = () => {};
  lab.client.on("event", ({ type }) => type === "prompt.delivered" && onDelivered());
  await lab.request("events/subscribe", {});
  const edit = () => {
    for (let n = 0; n < 10; n++) appendFileSync(fileAt(n * Math.floor(files / 10 - 1)), "More\n");
  };
  await untilRecorded(lab, thread);
  const { ours, peer } = await interleave(21, {
    async ours() {
      edit();
      const delivered = new Promise((resolve) => {
        onDelivered = resolve;
      });
      const ms = await timed(() => Promise.all([delivered, lab.request("prompt/send", { thread, text: "hello" })]));
      await lab.run([...lab.agentctl, "wait", thread]);
      const { changes } = (await lab.request("turn/list", { thread })).turns.at(-1);
      if (!changes || changes.inexact) throw new Error("The turn has no exact checkpoints.");
      return ms;
    },
    peer() {
      edit();
      return timed(() => git("status", "--porcelain"));
    },
  });
  return [
    compared(`A prompt's wait for its checkpoint: ${figure(files)} files, 10 changed`, ours, "`git status`", peer, {
      atMost: 2,
    }),
  ];
}
