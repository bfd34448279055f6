import { expect, test } from "vitest";
import { acpInstance, converse, idleThread, promptEnded } from "../support/scripted-acp.ts";

// It sits out the ten seconds that an agent is given, which is too long for the quick suite.
test("an ACP agent is restarted if it ignores an interrupt", async () => {
  const instance = acpInstance();
  const thread = await idleThread(instance);
  const { prompt } = await instance.call("prompt/send", { thread, text: "deaf" });
  await instance.until(thread, "working");

  await instance.call("thread/interrupt", { thread });
  expect((await promptEnded(instance, prompt.id)).error).toContain("did not end its turn");
  expect(await converse(instance, thread, "history")).toMatchObject({ reply: "prompts so far: 2" });
});
