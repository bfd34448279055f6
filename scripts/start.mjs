// `npm start -- ARGS` is `agentctl ARGS`, and without arguments `agentctl new`.
import "./ensure.mjs";
import { createRequire } from "node:module";
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";

// Threads inherit the caller's directory and environment, so what npm has done to them is undone.
const { env } = process;
if (env.npm_lifecycle_event) {
  process.chdir(env.INIT_CWD ?? ".");
  const folders = (env.PATH ?? "").split(delimiter);
  env.PATH = folders.slice(folders.findIndex((folder) => folder.endsWith("node-gyp-bin")) + 1).join(delimiter);
  for (const name of Object.keys(env)) if (/^(npm_|INIT_CWD$|NODE$|COLOR$)/.test(name)) delete env[name];
}

const agentctl = fileURLToPath(new URL("../dist/agentctl.cjs", import.meta.url));
const args = process.argv.slice(2);
process.argv = [process.execPath, agentctl, ...(args.length > 0 ? args : ["new"])];
createRequire(import.meta.url)(agentctl);
