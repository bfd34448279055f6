import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { converse, idleThread } from "../support/scripted-acp.ts";
import { placesHolding } from "../support/secrets.ts";
import { withRealAgent } from "./support/harness.ts";

const config = { defaultTransport: "acp", acp: { startTimeout: "2m" } };

/** Takes away the credentials that an agent's set-up gave it. The other two reach the model as a provider of their own. */
const logOut = {
  claude: ({ env }) => delete env.ANTHROPIC_AUTH_TOKEN,
  gemini: ({ env }) => delete env.GEMINI_API_KEY,
  codex({ home }) {
    const file = join(home, ".codex/config.toml");
    writeFileSync(file, readFileSync(file, "utf8").replace('env_key = "MOCK_KEY"', "requires_openai_auth = true"));
  },
};

test.each(Object.keys(logOut))("%s runs on a stored key, and neither it nor agentd writes that down", async (agent) => {
  const key = "sk-made-up-planted-7f3a9c1e5b2d";
  const { instance, model } = await withRealAgent(agent, { config });
  logOut[agent](instance);
  await expect(instance.start({ agent })).rejects.toMatchObject({
    code: "AUTH_REQUIRED",
    message: expect.stringContaining(`agentctl key set ${agent}`),
  });

  await instance.ctl(["key", "set", agent], { input: key });
  const thread = await idleThread(instance, { agent });
  expect(await converse(instance, thread, model.say("Let in."))).toMatchObject({ reply: "Let in." });
  expect(await instance.thread(thread)).toMatchObject({ transport: "acp" });
  expect(placesHolding(instance, key)).toEqual([]);
});
