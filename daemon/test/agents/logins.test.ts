import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { copilot } from "../../src/agents/copilot/index.ts";
import { gemini } from "../../src/agents/gemini/index.ts";

test.each([
  ["gemini", "GOOGLE_API_KEY", ".gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}'],
  ["gemini", "GOOGLE_GENAI_USE_VERTEXAI", "code/.env", "GEMINI_API_KEY=made-up"],
  ["copilot", "GH_TOKEN", ".copilot/config.json", '{"loggedInUsers": [{"login": "someone"}]}'],
  ["copilot", "COPILOT_PROVIDER_BASE_URL", "bin/gh", "#!/bin/sh"],
])("%s certainly has no login only without %s and %s", async (id, variable, file, content) => {
  const home = mkdtempSync(join(tmpdir(), "agentd-login-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const { isLoggedIn } = { gemini, copilot }[id].overrides;
  const place = { cwd: join(home, "code/project"), env: { HOME: home, PATH: join(home, "bin") } };

  expect(await isLoggedIn(place)).toBe(false);
  expect(await isLoggedIn({ ...place, env: { ...place.env, [variable]: "true" } })).toBeUndefined();
  mkdirSync(dirname(join(home, file)), { recursive: true });
  writeFileSync(join(home, file), content, { mode: 0o700 });
  expect(await isLoggedIn(place)).toBeUndefined();
});
