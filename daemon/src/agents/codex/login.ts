import { existsSync } from "node:fs";
import { join } from "node:path";
import { Survey } from "../../history/reading/survey.ts";
import type { Place } from "../behaviour.ts";
import { history } from "./history.ts";

export async function isLoggedIn({ env }: Place): Promise<boolean | undefined> {
  const home = history.home(env);
  if (env.CODEX_API_KEY || env.OPENAI_API_KEY || existsSync(join(home, "auth.json"))) return true;
  // Another provider needs no login, and one in the key ring cannot be seen from here.
  const config = new Survey().read(join(home, "config.toml")) ?? "";
  return /^\s*(model_provider|cli_auth_credentials_store)\s*=/m.test(config) ? undefined : false;
}
