/** Does one job that reads a whole database, which the daemon's loop has no time for. Prints any damage that it finds. */
import { messageOf } from "@agentd/protocol";
import { type Database, isDamage } from "../database.ts";
import type { Erasure } from "../discovery-store.ts";
import { EventLog } from "../event-log.ts";
import { copyDatabase, withDatabase } from "./files.ts";

export type StoreJob = { file: string } & (
  | { do: "check" }
  | { do: "copy"; to: string }
  | { do: "eraseKey"; agent: string }
  | { do: "erase"; erasures: Erasure[] }
);

function perform(db: Database, job: StoreJob): string | undefined {
  const fault = db.firstFault();
  if (fault) return fault;
  if (job.do === "copy") copyDatabase(db, job.to);
  if (job.do === "erase") for (const erasure of job.erasures) erase(db, erasure);
  if (job.do === "eraseKey") db.run("DELETE FROM agent_keys WHERE agent = ?", job.agent);
  // Rows that have moved between pages leave traces, which only a new file is free of.
  if (job.do === "erase" || job.do === "eraseKey") copyDatabase(db, job.file);
  return undefined;
}

/** Uses only what every version of the store has. */
function erase(db: Database, { key, agent, nativeId }: Erasure): void {
  db.exec("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
  db.transaction(() => {
    if (nativeId) db.run("INSERT OR IGNORE INTO deleted_conversations VALUES (?, ?)", agent, nativeId);
    db.run("DELETE FROM threads WHERE key = ?", key);
    new EventLog({ db }).blank(key);
  });
}

try {
  const job: StoreJob = JSON.parse(String(process.argv[2]));
  process.stdout.write(withDatabase(job.file, (db) => perform(db, job)) ?? "");
} catch (error) {
  if (!isDamage(error)) process.exitCode = 1;
  (isDamage(error) ? process.stdout : process.stderr).write(messageOf(error));
}
