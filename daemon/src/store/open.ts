import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { AgentdError } from "@agentd/protocol";
import { ensurePrivateFolder } from "../base/files.ts";
import { Database, type DatabaseHooks, isDamage } from "./database.ts";
import { EventLog } from "./event-log.ts";
import { LogMover } from "./log-mover.ts";
import { latestVersion, migrate, versionOf } from "./migrate.ts";
import { copyDatabase, replaceDatabase, StoreFiles, withDatabase } from "./safety/files.ts";
import { hasFirstPage, keepSchema } from "./safety/pages.ts";
import { type Rebuilt, rebuild } from "./safety/rebuild.ts";

export interface OpenedStore {
  db: Database;
  rebuilt?: Rebuilt;
  /** It has just been upgraded from a version whose deletes left a thread's words behind. */
  leftWords: boolean;
}

/** A larger store would delay every start. Damage in it is met on use or by the next backup. */
const largestCheckedBytes = 16 * 1024 * 1024;
const firstZeroingVersion = 10;

export function openStore(path: string, hooks: Required<Omit<DatabaseHooks, "committed">>): OpenedStore {
  const files = new StoreFiles(path);
  for (const folder of [dirname(path), files.backupFolder]) ensurePrivateFolder(folder);
  files.removeDrafts();
  const mover = new LogMover();
  let inUse = false;
  const open = (): OpenedStore =>
    openSound(files, {
      ...hooks,
      committed: (db) => inUse && mover.noteCommit(db),
      damaged: () => {
        if (!inUse) return;
        files.noteDamage();
        hooks.damaged();
      },
    });

  // Made whole in one step, so that an empty file is always damage.
  if (isNew(files)) replaceDatabase(path, (draft) => withDatabase(draft, migrate));
  let opened: OpenedStore | undefined;
  try {
    if (!existsSync(files.damageNote) && hasFirstPage(path)) opened = open();
  } catch (error) {
    if (!(error instanceof DamagedStore) && !isDamage(error)) throw error;
  }
  opened ??= { rebuilt: rebuild(files), ...open() };
  inUse = true;
  return opened;
}

class DamagedStore extends Error {}

function isNew(files: StoreFiles): boolean {
  const traces = [files.database, `${files.database}-wal`, files.damageNote, ...files.backups()];
  return !traces.some((file) => existsSync(file));
}

function openSound(files: StoreFiles, hooks: DatabaseHooks): OpenedStore {
  const path = files.database;
  const db = new Database(path, hooks);
  try {
    const version = versionOf(db);
    if (version > latestVersion) throw tooNew(path, version);
    const isChecked = version < latestVersion || statSync(path).size <= largestCheckedBytes;
    if (version === 0 || (isChecked && db.firstFault())) throw new DamagedStore();
    db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
             PRAGMA journal_size_limit = 8388608; PRAGMA wal_autocheckpoint = 2000; PRAGMA secure_delete = ON`);
    // On macOS a plain sync stops at the drive's cache.
    db.exec("PRAGMA checkpoint_fullfsync = ON");
    const leftWords = version < firstZeroingVersion;
    // Its deletes left the threads' events. They go first, or the backup would keep them.
    if (leftWords) new EventLog({ db }).blankOrphans();
    if (version < latestVersion) {
      copyDatabase(db, files.backupOfVersion(version));
      migrate(db);
    }
    // Its free pages were not zeroed, and hold words that a later delete could not reach.
    if (leftWords) db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    keepSchema(db, files.schemaPages);
    return { db, leftWords };
  } catch (error) {
    db.close();
    throw error;
  }
}

function tooNew(path: string, version: number): AgentdError {
  return new AgentdError(
    "STORE_TOO_NEW",
    `${path} was written by a newer agentd (store version ${version}; this one reads up to ${latestVersion}). Upgrade agentd.`,
  );
}
