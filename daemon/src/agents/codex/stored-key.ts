import { object } from "../../history/reading/json.ts";
import { Survey } from "../../history/reading/survey.ts";
import { hasStoredKey } from "../../secrets/keys.ts";
import type { Env } from "../behaviour.ts";
import { findInHead } from "../common/conversations.ts";
import { history } from "./history.ts";
import { setting } from "./login.ts";

const provider = "agentd";

/** Codex would write its whole environment, keys included, to `shell_snapshots`. */
export const withoutSnapshot = ["-c", "features.shell_snapshot=false"];

/**
 * With its own provider, Codex's terminal UI takes no key from the environment, so a stored key gets one that does.
 * A conversation stays with the provider that it began with, which must be defined even once the key is gone.
 */
export async function keyArguments(env: Env, resumedId?: string): Promise<string[]> {
  const stored = hasStoredKey(env);
  const usesOurs = resumedId
    ? (await providerOf(resumedId, env)) === provider
    : stored && (setting("model_provider", env) ?? "openai") === "openai";
  return [
    ...(stored ? withoutSnapshot : []),
    ...(usesOurs ? ["-c", `model_provider="${provider}"`, ...defineProvider(env)] : []),
  ];
}

async function providerOf(nativeId: string, env: Env): Promise<unknown> {
  const source = history.sources(history.home(env), new Survey()).find(({ idPrefix }) => idPrefix === nativeId);
  return source && (await findInHead(source.path, ({ payload }) => object(payload)))?.model_provider;
}

function defineProvider(env: Env): string[] {
  const url = setting("openai_base_url", env) ?? env.OPENAI_BASE_URL;
  const fields = hasStoredKey(env)
    ? { env_key: "CODEX_API_KEY", base_url: url ?? "https://api.openai.com/v1" }
    : { requires_openai_auth: true, ...(url && { base_url: url }) };
  const table = Object.entries({ name: "OpenAI", ...fields }).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return ["-c", `model_providers.${provider}={${table.join(",")}}`];
}
