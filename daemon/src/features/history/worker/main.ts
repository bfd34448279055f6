import { messageOf } from "@agentd/protocol";
import { builtInAgents } from "../../../agents/built-ins.ts";
import { keepOff, leaveTrailIn, leaving, reach, reachingAll } from "../../../agents/transcripts/reach.ts";
import type { StoreReader } from "../../../agents/transcripts/reader.ts";
import { redact } from "../../../base/redact.ts";
import { Database, isDamage } from "../../../store/database.ts";
import { copiesReader } from "./copy-files.ts";
import { isOwnFault } from "./faults.ts";
import { Indexer } from "./indexer.ts";
import { acp, copies, terminals } from "./link.ts";
import type { Report, Request } from "./messages.ts";
import { acpReader, terminalsReader } from "./own-stores.ts";

// The indexer is a process of its own, so that all its memory is given back when there is nothing to read.

/** Requests come in chains, and each link would wait for a batch. So reading goes on only after this pause. */
const pauseMs = 20;

let secrets: string[] = [];
let next: NodeJS.Timeout | undefined;

const db = new Database(process.argv[2] ?? "");
db.exec("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 4000");
db.exec("PRAGMA journal_size_limit = 16777216");

const agentReaders = builtInAgents.flatMap(({ definition, overrides: { history } }) =>
  history ? [[definition.id, withinReach(history)] as const] : [],
);

const indexer = new Indexer({
  db,
  readers: new Map([
    ...agentReaders,
    [copies, copiesReader],
    [acp, acpReader],
    [terminals, terminalsReader(agentReaders.map(([id]) => id))],
  ]),
  redact: (text) => redact(text, secrets),
  log: (level, message) => report({ type: "log", level, message, pending: indexer.pending }),
});

if (process.argv[3]) leaveTrailIn(Number(process.argv[3]));
process.on("message", answer);
process.on("disconnect", () => process.exit());
process.on("uncaughtException", fail);

/** A conversation that is partly on a dead mount is not read at all, so that it is tried again. */
function withinReach(reader: StoreReader): StoreReader {
  return {
    sources: (home, survey) => leaving(() => reader.sources(home, survey)),
    sourceAt: (home, path, survey) => leaving(() => reader.sourceAt?.(home, path, survey)),
    read: (source, transcript) =>
      reachingAll(() => {
        reach(source.path);
        return reader.read(source, transcript);
      }),
  };
}

function answer({ id, method, params, secrets: latest, deadFolders }: Request): void {
  keepOff(deadFolders);
  secrets = latest;
  try {
    const result = indexer[method](params as never);
    report({ type: "reply", id, result, pending: indexer.pending });
  } catch (error) {
    if (isDamage(error) && isOwnFault(error, db)) throw error;
    report({ type: "reply", id, error: messageOf(error), pending: indexer.pending });
  }
  clearTimeout(next);
  next = setTimeout(work, pauseMs);
}

function work(): void {
  if (indexer.pending === 0) return;
  indexer.step();
  report({ type: "progress", pending: indexer.pending });
  if (indexer.pending > 0) next = setTimeout(work);
}

function fail(error: unknown): void {
  report({ type: "failed", error: messageOf(error), damaged: isDamage(error), pending: 0 }, () => process.exit(1));
}

/** A send fails only when the daemon is gone, and `disconnect` follows. */
function report(message: Report, sent: () => void = () => {}): void {
  process.send?.(message, sent);
}
