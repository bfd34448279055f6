import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";

test.each(["/bin/sh", "/bin/bash"])("%s works while a command runs, and can be interrupted", async (SHELL) => {
  const instance = createInstance({ env: { SHELL } });
  const { key } = await instance.start({ agent: "shell", prompt: "/bin/echo 'first $(line)' > file" });
  const { prompt: silent } = await instance.call("prompt/send", { thread: key, text: "sleep 600" });
  const { prompt: next } = await instance.call("prompt/send", { thread: key, text: "echo second >> file" });

  await instance.event((event) => event.type === "prompt.delivered" && event.prompt.id === silent.id);
  await instance.until(key, ({ state, stateSource }) => state === "working" && stateSource === "process");
  await instance.call("thread/interrupt", { thread: key });
  expect((await instance.ended(silent)).state).toBe("cancelled");
  expect((await instance.ended(next)).state).toBe("finished");
  expect(readFileSync(join(instance.project, "file"), "utf8")).toBe("first $(line)\nsecond\n");

  await instance.call("prompt/send", { thread: key, text: "exit 3" });
  expect(await instance.until(key, ({ exit }) => exit)).toMatchObject({ restarts: 0, exit: { code: 3 } });
});
