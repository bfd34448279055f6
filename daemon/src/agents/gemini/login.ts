import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Survey } from "../../history/reading/survey.ts";
import type { Place } from "../behaviour.ts";
import { history } from "./history.ts";

const credentialVariable =
  /^(GOOGLE_(API_KEY|GENAI_USE_\w+|GEMINI_BASE_URL)|CLOUD_SHELL|GEMINI_(API_KEY|DEFAULT_AUTH_TYPE|CLI_(USE_COMPUTE_ADC|SYSTEM_\w+)))$/;
const systemFolders = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"];

/** Its logins may lie in a key ring, so only their absence can be told: no way to log in is named anywhere. */
export async function isLoggedIn({ cwd, env }: Place): Promise<false | undefined> {
  if (Object.entries(env).some(([name, value]) => value && credentialVariable.test(name))) return undefined;
  const home = history.home(env);
  if ([join(home, "oauth_creds.json"), ...systemFolders].some((path) => existsSync(path))) return undefined;
  const files = [dirname(home), ...ancestry(cwd)].flatMap((folder) =>
    [".env", ".gemini/.env", ".gemini/settings.json"].map((name) => join(folder, name)),
  );
  const namesLogin = (file: string): boolean => /GEMINI_|GOOGLE_|auth/i.test(new Survey().read(file) ?? "");
  return files.some(namesLogin) ? undefined : false;
}

function ancestry(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestry(dirname(folder))];
}
