import { ownTurn } from "../base/own-turn.ts";
import type { Database } from "./database.ts";

/** About half of what makes SQLite do it by itself. */
const commitsPerMove = 100;

/**
 * Moves the write-ahead log into the database. SQLite would do that at the end of a commit, most often a large one, and hold
 * the loop until the disk has the whole log.
 */
export class LogMover {
  private commits = 0;

  noteCommit(db: Database): void {
    // What fails here, SQLite tries again by itself.
    if (++this.commits % commitsPerMove === 0) this.move(db).catch(() => {});
  }

  private async move(db: Database): Promise<void> {
    await db.sync();
    await ownTurn();
    db.exec("PRAGMA wal_checkpoint(PASSIVE)");
  }
}
