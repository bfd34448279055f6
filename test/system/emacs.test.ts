import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/instance.ts";
import { scriptedRecord } from "../support/scripted.ts";
import { editorInstance, installed, run } from "./support/programs.ts";

test("the Emacs snippet in the docs lists threads, hears of a request and approves it", async () => {
  const instance = editorInstance();
  const [, snippet] = /```elisp\n(.*?)```/s.exec(readFileSync(join(root, "docs/editors.md"), "utf8"));
  const { key } = await instance.start({ agent: "scripted", title: "café 日本語", prompt: "hello" });
  const session = `
    (agentd-connect)
    (jsonrpc-request agentd :prompt/send '(:thread "${key}" :text "permission touch é"))
    (while (null (agentd-waiting)) (accept-process-output nil 0.1))
    (agentd-review)`;
  const script = instance.write("agentd.el", snippet + session);

  const emacs = run(installed("emacs"), ["-Q", "--batch", "-l", script], { env: instance.env });
  emacs.child.stdin.end("yes\n");
  const { stdout, stderr } = await emacs;
  expect(stderr).toContain(`${key} asks: Run touch é`);
  expect(stdout).toContain("café 日本語: Run touch é. Approve? ");
  await expect.poll(() => scriptedRecord(instance, "approved")).toMatchObject([{ command: "touch é" }]);
});
