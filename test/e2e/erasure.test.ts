import { expect, test } from "vitest";
import { filesHolding } from "../support/files.ts";
import { acpInstance, converse, idleThread } from "../support/scripted-acp.ts";

test("a thread that cannot be erased does not keep the words of a later one", async () => {
  const instance = acpInstance();
  const [blocked, other] = [await idleThread(instance), await idleThread(instance)];
  await converse(instance, other, "aardvark");
  expect(filesHolding("aardvark", instance.state)).not.toEqual([]);
  instance.write(`state/archive/${encodeURIComponent(blocked)}.jsonl/in-the-way`, "");
  await expect(instance.call("thread/delete", { thread: blocked, force: true })).rejects.toThrow("directory");
  await instance.call("thread/delete", { thread: other, force: true });
  expect(filesHolding("aardvark", instance.state)).toEqual([]);
});
