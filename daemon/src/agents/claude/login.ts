import { join } from "node:path";
import { Survey } from "../../history/reading/survey.ts";
import type { Place } from "../behaviour.ts";
import { history } from "./history.ts";

const credentialVariable = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+))$/;

export async function isLoggedIn({ cwd, env }: Place): Promise<boolean | undefined> {
  if (Object.entries(env).some(([name, value]) => value && credentialVariable.test(name))) return true;
  const home = history.home(env);
  const read = (...path: string[]): string => new Survey().read(join(...path)) ?? "";
  const account = read(env.CLAUDE_CONFIG_DIR || env.HOME || "/", ".claude.json");
  if (read(home, ".credentials.json").includes("accessToken") || /"(oauthAccount|primaryApiKey)"/.test(account))
    return true;

  const settings = [
    read(home, "settings.json"),
    read(cwd, ".claude/settings.json"),
    read(cwd, ".claude/settings.local.json"),
  ];
  return settings.some((text) => /"(apiKeyHelper|env)"/.test(text)) ? undefined : false;
}
