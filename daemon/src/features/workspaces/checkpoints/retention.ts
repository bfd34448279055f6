import type { Logger } from "pino";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import type { Environments } from "../../../runs/environments.ts";
import type { Settings } from "../../../settings/settings.ts";
import type { CheckpointStore } from "../../../store/checkpoints.ts";
import type { Shadows } from "./shadows.ts";

interface Deps {
  log: Logger;
  settings: Settings;
  environments: Environments;
  spans: CheckpointStore;
  shadows: Shadows;
}

/** Keeps checkpoints within their age and their total size, and frees the space of those that are gone. */
export class Retention {
  private readonly oneAtATime = new KeyedMutex();

  constructor(private readonly deps: Deps) {}

  /** Never rejects. */
  sweep(): Promise<void> {
    const { settings, spans } = this.deps;
    return this.guarded(async () => {
      const { maxAgeMs, maxTotalBytes } = settings.current.checkpoints;
      spans.removeOlderThan(Date.now() - maxAgeMs);
      do await this.collect();
      while ((await this.bytesUsed()) > maxTotalBytes && spans.removeOldest());
    });
  }

  /** After a checkpoint, once enough has been added since the last time. */
  async sweepIfGrown(): Promise<void> {
    const { settings, spans, shadows } = this.deps;
    if (shadows.isClosed) return;
    const added = spans.roots().reduce((sum, root) => sum + shadows.addedBytes(root), 0);
    if (added > settings.current.checkpoints.maxTotalBytes / 8) await this.sweep();
  }

  /** After a deletion. Never rejects. */
  free(): Promise<void> {
    return this.guarded(() => this.collect());
  }

  private guarded(work: () => Promise<void>): Promise<void> {
    const { shadows, log } = this.deps;
    return this.oneAtATime
      .run("", () => (shadows.isClosed ? undefined : work()))
      .catch((err: unknown) => {
        if (!shadows.isClosed) log.warn({ err }, "Could not remove old checkpoints");
      });
  }

  private async collect(): Promise<void> {
    const { spans, shadows, environments } = this.deps;
    await shadows.keepOnly(() => spans.roots());
    for (const root of spans.littered()) {
      if (!spans.roots().includes(root)) spans.tidied(root);
      else {
        await shadows.use(root, { env: environments.from() }, (shadow) => {
          spans.tidied(root);
          return shadow.keepOnly(spans.objectsIn(root));
        });
      }
    }
  }

  private async bytesUsed(): Promise<number> {
    const { spans, shadows, environments } = this.deps;
    let total = 0;
    for (const root of spans.roots())
      total += await shadows.use(root, { env: environments.from() }, (shadow) => shadow.measure());
    return total;
  }
}
