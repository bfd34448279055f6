import { createHash } from "node:crypto";
import { join } from "node:path";
import { AgentdError, type Paths } from "@agentd/protocol";
import { unlessAborted } from "../../../base/abort.ts";
import type { Env } from "../../../base/env.ts";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import { readdir, realpath, rm } from "../../../base/user-files.ts";
import type { Settings } from "../../../settings/settings.ts";
import { type Memory, Shadow } from "./shadow.ts";

export interface Use {
  env: Env;
  /** It counts from the call, and so includes the wait for other work. */
  timeoutMs?: number;
  cancelled?: AbortSignal;
}

const longestUseMs = 5 * 60_000;

/** The shadow repository of each checkout. Each is used by one piece of work at a time, in the order of asking. */
export class Shadows {
  private readonly folder: string;
  private readonly memories = new Map<string, Memory>();
  private readonly locks = new KeyedMutex();
  private readonly closing = new AbortController();

  constructor(private readonly deps: { paths: Paths; settings: Settings }) {
    this.folder = join(deps.paths.state, "checkpoints");
  }

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  use<T>(
    root: string,
    { env, timeoutMs = longestUseMs, cancelled }: Use,
    work: (shadow: Shadow) => Promise<T>,
  ): Promise<T> {
    const { paths, settings } = this.deps;
    const name = nameOf(root);
    const limit = new AbortController();
    const late = new AgentdError("TIMEOUT", `git did not finish within ${timeoutMs / 1000} s in ${root}.`);
    const timer = setTimeout(() => limit.abort(late), timeoutMs);
    const signal = AbortSignal.any([limit.signal, this.closing.signal, ...(cancelled ? [cancelled] : [])]);

    const done = this.locks.run(name, async () => {
      signal.throwIfAborted();
      const memory = this.memories.get(name) ?? { results: new Map(), addedBytes: 0 };
      this.memories.set(name, memory);
      const ownFolders = await Promise.all([paths.state, paths.data].map((path) => realpath(path).catch(() => path)));
      const place = { root, folder: join(this.folder, name), ownFolders };
      const shadow = new Shadow(place, memory, settings.current.checkpoints, env, signal);
      try {
        await shadow.open();
        return await work(shadow);
      } catch (error) {
        Object.assign(memory, { isOpen: false, rules: undefined });
        throw error;
      }
    });
    return unlessAborted(signal, done).finally(() => clearTimeout(timer));
  }

  /** A large checkout's first reading outlasts what a prompt waits, and every later one would too. It gets one long try. */
  finishFirstReading(root: string, env: Env): void {
    const memory = this.memories.get(nameOf(root));
    if (!memory || memory.head || memory.hadLongTry) return;
    memory.hadLongTry = true;
    // The next checkpoint meets the same obstacle, and tells of it.
    this.use(root, { env }, (shadow) => shadow.record()).catch(() => {});
  }

  addedBytes(root: string): number {
    return this.memories.get(nameOf(root))?.addedBytes ?? 0;
  }

  /** Removes the shadows of all other checkouts. The list is asked for anew once each is free. */
  async keepOnly(roots: () => string[]): Promise<void> {
    const isNeeded = (name: string): boolean => roots().some((root) => nameOf(root) === name);
    for (const name of await readdir(this.folder).catch(() => [])) {
      if (this.isClosed || isNeeded(name)) continue;
      await this.locks.run(name, async () => {
        if (this.isClosed || isNeeded(name)) return;
        this.memories.delete(name);
        await rm(join(this.folder, name), { recursive: true, force: true });
      });
    }
  }

  close(): void {
    this.closing.abort(new AgentdError("CANCELLED", "The daemon is stopping."));
  }
}

function nameOf(root: string): string {
  return createHash("sha256").update(root).digest("hex").slice(0, 16);
}
