import { writeFileSync } from "node:fs";
import { Database, sqliteCode } from "./database.ts";

const busy = 5;

/**
 * Takes the lock that makes this the only daemon of its home, and returns its release. SQLite is
 * Node's one portable way to a kernel lock, which no crash can leave stale.
 */
export function tryLock(path: string): (() => void) | undefined {
  writeFileSync(path, "", { mode: 0o600, flag: "a" });
  const db = new Database(path);
  try {
    db.exec("PRAGMA busy_timeout = 50; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => db.close();
  } catch (error) {
    db.close();
    if (sqliteCode(error) === busy) return undefined;
    throw error;
  }
}
