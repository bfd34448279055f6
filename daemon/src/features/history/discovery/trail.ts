import { closeSync, openSync, readSync, unlinkSync } from "node:fs";
import { isOnDeadMount } from "../../../base/mount-guard.ts";

const lookEveryMs = 500;
/** A server may answer all else, and never deliver one file. */
const mostLooks = 30;
const longestNote = 4200;

/** A nameless file in which one indexer notes each path before it goes there. It shows whether that one is stuck. */
export class Trail {
  private timer: NodeJS.Timeout | undefined;

  /** Undefined on a disk that has no room for it. */
  static open(path: string): Trail | undefined {
    try {
      const trail = new Trail(openSync(path, "w+", 0o600));
      unlinkSync(path);
      return trail;
    } catch {
      return undefined;
    }
  }

  private constructor(readonly fd: number) {}

  /** Calls back once, if the indexer stays at a path that does not answer, or whose mount does not. */
  follow(isBusy: () => boolean, stuck: (path: string, isMountDead: boolean) => void, before = "", looks = 0): void {
    this.timer = setTimeout(async () => {
      const note = isBusy() ? this.latest() : "";
      const path = note.replace(/^\d* /, "");
      const hasStayed = path !== "" && note === before;
      const isMountDead = hasStayed && (await isOnDeadMount(path));
      if (!this.timer) return;
      if (hasStayed && (isMountDead || looks >= mostLooks) && note === this.latest()) stuck(path, isMountDead);
      else this.follow(isBusy, stuck, note, hasStayed ? looks + 1 : 0);
    }, lookEveryMs).unref();
  }

  close(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    closeSync(this.fd);
  }

  private latest(): string {
    const bytes = Buffer.alloc(longestNote + 1);
    readSync(this.fd, bytes, 0, longestNote, 0);
    return bytes.toString("utf8", 0, bytes.indexOf(0));
  }
}
