import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { AgentdError } from "./errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Paths {
  /** `config.json` and `agents.json`. */
  config: string;
  /** The database, logs and journals. */
  state: string;
  /** Installed agents and worktrees. */
  data: string;
  /** The sockets of the daemon and its runners. */
  sockets: string;
  socket: string;
  log: string;
}

/** macOS allows 104 bytes for a socket's path; this leaves room for the file name. */
const longestSocketFolder = 78;

export function resolvePaths(env: Environment = process.env): Paths {
  const instance = env.AGENTD_HOME ? resolve(env.AGENTD_HOME) : undefined;
  const folder = (variable: string, fallback: string): string => {
    const base = env[variable];
    return instance ?? join(base && isAbsolute(base) ? base : join(env.HOME || homedir(), fallback), "agentd");
  };
  const state = folder("XDG_STATE_HOME", ".local/state");
  const sockets = socketFolder(state);
  return {
    config: folder("XDG_CONFIG_HOME", ".config"),
    state,
    data: folder("XDG_DATA_HOME", ".local/share"),
    sockets,
    socket: !instance && env.AGENTD_SOCKET ? resolve(env.AGENTD_SOCKET) : join(sockets, "agentd.sock"),
    log: join(state, "logs", "agentd.log"),
  };
}

/** Not XDG_RUNTIME_DIR: it is wiped at logout and unset under cron, and threads outlive both. */
function socketFolder(state: string): string {
  const folder = join(state, "run");
  return Buffer.byteLength(folder) <= longestSocketFolder
    ? folder
    : `/tmp/agentd-${process.getuid?.()}-${shortHash(state)}`;
}

/** Small enough for any editor's scripting language to repeat. */
export function shortHash(text: string): string {
  let value = 0;
  for (const byte of Buffer.from(text)) value = (value * 31 + byte) % 2 ** 47;
  return String(value);
}

/** Refuses a file or folder that another user could have planted. An absent one passes. */
export function assertOwned(path: string): void {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (entry && entry.uid !== process.getuid?.()) {
    throw new AgentdError(
      "UNSAFE_PATH",
      `${path} belongs to another user (uid ${entry.uid}). Have it removed, or set AGENTD_HOME to a folder of your own.`,
    );
  }
}
