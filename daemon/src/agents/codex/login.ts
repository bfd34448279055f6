import { existsSync } from "node:fs";
import { join } from "node:path";
import { Survey } from "../../history/reading/survey.ts";
import type { Env, Place } from "../behaviour.ts";
import { history } from "./history.ts";

export async function isLoggedIn({ env }: Place): Promise<boolean | undefined> {
  if (env.CODEX_API_KEY || env.OPENAI_API_KEY || existsSync(join(history.home(env), "auth.json"))) return true;
  // Another provider needs no login, and one in the key ring cannot be seen from here.
  return (setting("model_provider", env) ?? setting("cli_auth_credentials_store", env)) ? undefined : false;
}

/** A string at the top level of config.toml. */
export function setting(name: string, env: Env): string | undefined {
  const [topLevel = ""] = (new Survey().read(join(history.home(env), "config.toml")) ?? "").split(/^\s*\[/m);
  return new RegExp(`^\\s*${name}\\s*=\\s*["'](.*?)["']`, "m").exec(topLevel)?.[1];
}
