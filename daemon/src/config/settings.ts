import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode, type Warning } from "@agentd/protocol";
import type { Services } from "../services.ts";
import { Listeners } from "../util/listeners.ts";
import { type Config, readConfig, withDefaults } from "./config.ts";
import { FileWarnings } from "./file-warnings.ts";
import { JsonDocument } from "./json-document.ts";
import { UserFile } from "./user-file.ts";

export type { Config };

/** config.json, live. While it is broken the last good settings hold, also across a restart. */
export class Settings {
  current: Config = withDefaults({});
  private readonly file: UserFile;
  private readonly problems: FileWarnings;
  private readonly listeners = new Listeners();
  private unwatch?: () => Promise<void>;

  constructor(private readonly deps: Pick<Services, "paths" | "log" | "db" | "events">) {
    this.file = new UserFile(join(deps.paths.config, "config.json"));
    this.problems = new FileWarnings(deps);
    this.reload();
  }

  start(): void {
    this.unwatch = this.file.watch(
      () => this.reload(),
      (err) => this.deps.log.warn({ err }, "Cannot watch config.json"),
    );
  }

  async close(): Promise<void> {
    await this.unwatch?.();
  }

  onChange(listener: () => void): () => void {
    return this.listeners.add(listener);
  }

  warnings(): Warning[] {
    return this.problems.current;
  }

  /** Reads the file now, for a caller who may have saved it a moment ago. Not inside a transaction. */
  reload(): void {
    try {
      this.load();
    } catch (err) {
      this.deps.log.error({ err }, "Cannot record the settings");
    }
  }

  private load(): void {
    let document: JsonDocument;
    let read: ReturnType<typeof readConfig>;
    try {
      document = this.file.read();
      read = readConfig(document);
    } catch (error) {
      if (!hasCode(error, "CONFIG_INVALID")) throw error;
      this.use(readConfig(new JsonDocument(this.file.path, this.lastGood())).config);
      const message = `${error.message} The last good settings apply until it is fixed.`;
      this.problems.replace([{ code: error.code, message }]);
      return;
    }
    this.use(read.config);
    this.problems.replace(read.warnings);
    const json = JSON.stringify(document.value ?? {});
    if (json !== this.lastGood()) this.deps.db.run("REPLACE INTO last_good_config VALUES (1, ?)", json);
  }

  private lastGood(): string {
    return this.deps.db.get<{ json: string }>("SELECT json FROM last_good_config")?.json ?? "{}";
  }

  private use(config: Config): void {
    if (isDeepStrictEqual(config, this.current)) return;
    this.current = config;
    this.listeners.emit();
  }
}
