import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Conversation, converse } from "./support/conversation.ts";
import { withRealAgent } from "./support/harness.ts";

describe("codex", () => {
  test("resumes a conversation that began with a stored key, after the key has gone", async () => {
    const { instance, model } = await withRealAgent("codex");
    const config = readFileSync(join(instance.home, ".codex/config.toml"), "utf8");
    instance.write(
      "home/.codex/config.toml",
      config.replace(/^model_provider =.*/m, `openai_base_url = "${model.url}/v1"`),
    );
    await instance.call("key/set", { agent: "codex", key: "made-up-stored-key" });
    const thread = await Conversation.start(instance, { agent: "codex", prompt: model.say("With the key") });
    await thread.finished(thread.firstPrompt);
    await thread.call("thread/stop");

    await instance.json(["key", "remove", "codex", "--yes"]);
    instance.write("home/.codex/auth.json", JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: "made-up-login" }));
    await thread.turn(model.say("With the login"));
    expect(model.turns.at(-1).text).toContain("With the key");
  });

  test("says which file a patch is for", async () => {
    const { instance, model, thread } = await converse("codex", { args: ["--sandbox", "read-only"] });
    const cmd = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: patched.txt\n+1. No\n*** End Patch\nEOF";
    const prompt = await thread.send(model.call({ name: "exec_command", input: { cmd } }));
    expect((await thread.asks("patched.txt")).kind).toBe("permission");
    await thread.call("thread/approve");
    await thread.finished(prompt);
    expect(existsSync(join(instance.project, "patched.txt"))).toBe(true);
  });

  test("refuses a first prompt that it would run in a shell", async () => {
    const { instance } = await withRealAgent("codex");
    await expect(instance.start({ agent: "codex", prompt: "!touch x" })).rejects.toMatchObject({
      code: "RAW_REQUIRED",
    });
  });

  test("asks the user again, and not its reviewer model, once it is back from ACP", async () => {
    const { model, thread } = await converse("codex");
    await thread.call("thread/switchTransport", { to: "acp" });
    await thread.turn(model.say("Over ACP"));
    await thread.call("thread/switchTransport", { to: "terminal" });
    await thread.send(model.run("touch mine"));
    expect((await thread.until("waiting")).waitingFor.summary).toBe("Run: touch mine");
  });

  test("waits for a login at its sign-in screen", async () => {
    const { instance } = await withRealAgent("codex");
    const offline = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false\n";
    instance.write("home/.codex/config.toml", offline);
    const thread = await Conversation.start(instance, { agent: "codex" });
    expect((await thread.until("waiting")).waitingFor.kind).toBe("auth");
    expect((await thread.send("Hello")).heldBecause).toBe("auth");
  });
});
