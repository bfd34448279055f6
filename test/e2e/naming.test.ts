import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { createInstance } from "../support/instance.ts";
import { gone } from "../support/processes.ts";
import { initRepository } from "../support/repository.ts";

const answer = `echo 'Sure: {"title": "Fix the login", "branch": "fix/login"}'`;
const held = `touch ~/run-$$; until test -e ~/go; do sleep 0.05; done; ${answer}`;

/** An agent that sleeps, and whose headless mode runs a script with the question in `$1`. */
function agentWith(script, id = "namer") {
  const headlessTemplate = script && `set -- {{prompt}}; ${script}`;
  return { id, commandTemplate: ": {{prompt}}; exec sleep 600", headlessTemplate };
}

function setUp(agents, metadata = {}) {
  const instance = createInstance({ agents, config: { metadata } });
  const start = (params = {}) =>
    instance.call("thread/start", {
      cwd: instance.project,
      env: instance.env,
      agent: "namer",
      prompt: "please repair the sign-in form",
      ...params,
    });
  const runs = () =>
    readdirSync(instance.home).flatMap((name) => (name.startsWith("run-") ? Number(name.slice(4)) : []));
  const running = (count) => vi.waitFor(() => expect(runs()).toHaveLength(count), { timeout: 30_000 });
  return { instance, start, runs, running };
}

test("titles arrive later, two at a time, and never replace the user's", async () => {
  const { instance, start, runs, running } = setUp([agentWith(held)]);
  await start({ title: "Given" });
  const [renamed, second, third] = [(await start()).thread, (await start()).thread, (await start()).thread];
  expect(third.title).toBe("please repair the sign-in form");
  await running(2);
  await instance.call("thread/rename", { thread: renamed.key, title: "Mine" });
  expect(runs()).toHaveLength(2);

  instance.write("home/go", "");
  for (const { key } of [second, third]) await instance.until(key, ({ title }) => title === "Fix the login");
  await Promise.all(runs().map((pid) => gone(pid)));
  expect((await instance.thread(renamed.key)).title).toBe("Mine");
  expect(runs()).toHaveLength(3);
});

test("the run sees the branches, an empty folder and no input, and its name is made unique", async () => {
  const probe = `printf '%s\\n' "$PWD" "files:$(ls -A)" "input:$(cat)" "$1" > ~/seen; ${answer}`;
  const { instance, start } = setUp([agentWith(undefined), agentWith(probe, "other")], { agent: "other" });
  initRepository(instance)("branch fix/login");
  const { thread } = await start({ worktree: true });
  expect(thread).toMatchObject({ branch: "fix/login-2", title: "Fix the login" });

  const [folder, files, input, ...question] = readFileSync(join(instance.home, "seen"), "utf8").split("\n");
  expect([files, input, existsSync(folder)]).toEqual(["files:", "input:", false]);
  expect(question.join("\n")).toMatch(/fix\/login.*please repair the sign-in form/s);
});

test.each([
  ["HEADLESS_MODE_UNAVAILABLE", "no headless template", undefined, "30s"],
  ["METADATA_FAILED", "no usable answer: I would rather not", "echo I would rather not", "30s"],
  ["METADATA_FAILED", "exited with code 1: no credit", "echo no credit >&2; exit 1", "30s"],
  ["METADATA_FAILED", "did not finish", "sleep 600", "200ms"],
])("the thread starts with fallback names and %s: %s", async (code, text, script, timeout) => {
  const { instance, start } = setUp([agentWith(script)], { timeout });
  initRepository(instance);
  const { thread, warnings } = await start({ worktree: true });
  expect(thread.title).toBe("please repair the sign-in form");
  expect(thread.branch).toMatch(/^task-\d{8}-\d{6}$/);
  expect(warnings).toEqual([{ code, message: expect.stringContaining(text) }]);
});

test("a run ends with a daemon that is killed", async () => {
  const { instance, start, runs, running } = setUp([agentWith(held)]);
  instance.env.TMPDIR = instance.dir;
  await start();
  await running(1);
  await instance.killDaemon();
  await gone(runs()[0]);
});
