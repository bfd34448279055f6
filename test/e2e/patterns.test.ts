import { expect, test } from "vitest";
import { createInstance } from "../support/instance.ts";

/** A line-based program that sends no status reports. It asks before it carries out `risky`. */
const repl = `: {{prompt}}
while printf 'multi> ' && read -r line; do
  if test "$line" = risky; then printf 'Do you want to go on? '; read -r answer; fi
  printf 'one\\ntwo\\nthree\\nfour\\ndid %s\\n' "$line"
done`;

test("patterns tell ready from asking, and an agent without them takes no queued prompt", async () => {
  const activityPatterns = { askingPatterns: ["Do you want"], readyPatterns: ["multi> "] };
  const agents = [
    { id: "patterned", commandTemplate: repl, activityPatterns },
    { id: "plain", commandTemplate: repl },
  ];
  const instance = createInstance({ agents });
  const { key } = await instance.start({ agent: "patterned", prompt: "hi" });
  expect(await instance.until(key, "idle")).toMatchObject({ stateSource: "screen" });
  await instance.call("prompt/send", { thread: key, text: "risky" });
  expect((await instance.until(key, "waiting")).waitingFor.summary).toBe("Do you want to go on?");
  await instance.json(["answer", key, "yes"]);
  await instance.until(key, "idle");

  const plain = await instance.start({ agent: "plain", prompt: "hi" });
  expect(await instance.until(plain.key, "idle")).toMatchObject({ stateSource: "output" });
  const sent = instance.call("prompt/send", { thread: plain.key, text: "risky" });
  await expect(sent).rejects.toMatchObject({ code: "RAW_REQUIRED" });
});
