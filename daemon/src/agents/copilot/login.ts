import { join } from "node:path";
import { Survey } from "../../history/reading/survey.ts";
import type { Place } from "../behaviour.ts";
import { findExecutable } from "../executables.ts";
import { history } from "./history.ts";

const credentialVariable = /^((COPILOT|GH|GITHUB)_\w*TOKEN|COPILOT_PROVIDER_\w+)$/;

/** Its token lies in a key ring, or with the GitHub CLI, so only the absence of a login can be told. */
export async function isLoggedIn({ cwd, env }: Place): Promise<false | undefined> {
  if (Object.entries(env).some(([name, value]) => value && credentialVariable.test(name))) return undefined;
  if (findExecutable("gh", env, cwd)) return undefined;
  const namesLogin = (name: string): boolean =>
    /logged_?in|token|provider/i.test(new Survey().read(join(history.home(env), name)) ?? "");
  return ["config.json", "settings.json"].some(namesLogin) ? undefined : false;
}
