import { open } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { Paths } from "@agentd/protocol";
import { object, parseJson } from "../../agents/transcripts/json.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { ownTurn } from "../../base/own-turn.ts";
import type { Database } from "../../store/database.ts";
import type { DiscoveryStore, Erasure } from "../../store/discovery-store.ts";
import type { Backups } from "../../store/safety/backups.ts";
import { ThreadQueries } from "../../store/thread-queries.ts";
import type { Archive } from "./archive.ts";
import type { IndexerProcess } from "./discovery/indexer-process.ts";

interface Deps {
  db: Database;
  backups: Backups;
  found: DiscoveryStore;
  paths: Paths;
}

/** They travel in one argument of a program. */
const mostTogether = 100;
const quietMs = 150;

/** Takes the words of deleted threads out of the files that outlive their rows. It goes on after a kill. */
export class Eraser {
  private readonly inTurn = new KeyedMutex();

  constructor(
    private readonly deps: Deps,
    private readonly indexer: IndexerProcess,
    private readonly archive: Archive,
  ) {}

  /** Deletions that come together share one rewriting of the files. */
  finish(only?: string): Promise<void> {
    return this.inTurn.run("", async () => {
      const own = this.deps.found.erasures().find(({ key }) => key === only);
      if (only !== undefined && !own) return;
      const pending = await this.gather();
      try {
        for (let at = 0; at < pending.length; at += mostTogether)
          await this.erase(pending.slice(at, at + mostTogether));
      } catch (error) {
        // What stands in another thread's way must not keep this one's words.
        if (!own || pending.length === 1) throw error;
        await this.erase([own]);
      }
    });
  }

  /** One alone does not wait. Several are likely to be followed by more. */
  private async gather(): Promise<Erasure[]> {
    for (let known = 1; ; await delay(quietMs)) {
      const pending = this.deps.found.erasures();
      if (pending.length <= known || pending.length >= mostTogether) return pending;
      known = pending.length;
    }
  }

  private async erase(erasures: Erasure[]): Promise<void> {
    const { db, backups, found, paths } = this.deps;
    const threads = erasures.map((erasure) => ({ ...erasure, copy: this.archive.pathOf(erasure.key) }));
    await this.indexer.call("remove", { threads });
    for (const { key } of erasures) await blankLogs(paths, `"key":${JSON.stringify(key)}`, () => true);
    await backups.erase(erasures);
    await db.sync();
    await ownTurn();
    // The write-ahead log holds pages as they were.
    db.emptyLog();
    db.transaction(() => {
      for (const { key } of erasures) found.endErasure(key);
    });
  }
}

/** For a store whose deletes did not reach the log. */
export function blankOrphansInLog(paths: Paths, db: Database): Promise<void> {
  const threads = new ThreadQueries(db);
  return blankLogs(paths, '"key":', (key) => !threads.find(key));
}

async function blankLogs({ log }: Paths, mention: string, isGone: (key: string) => boolean): Promise<void> {
  for (const path of [log, `${log}.1`]) await blankLog(path, mention, isGone);
}

/** A thread's notices and errors may quote it. They are overwritten in place, as the log is being added to. */
async function blankLog(path: string, mention: string, isGone: (key: string) => boolean): Promise<void> {
  const file = await open(path, "r+").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (!file) return;
  try {
    const log = await file.readFile();
    for (let at = log.indexOf(mention); at >= 0; at = log.indexOf(mention, at + 1)) {
      const [start, end] = [log.lastIndexOf("\n", at) + 1, log.indexOf("\n", at)];
      const { level, time, pid, key, code, err } = object(parseJson(log.toString("utf8", start, end)));
      if (!(code || err) || typeof key !== "string" || !isGone(key)) continue;
      const blank = Buffer.from(JSON.stringify({ level, time, pid, key, msg: "(erased)" }));
      if (blank.length > end - start) continue;
      await file.write(Buffer.alloc(end - start, " ").fill(blank, 0, blank.length), 0, end - start, start);
    }
  } finally {
    await file.close();
  }
}
