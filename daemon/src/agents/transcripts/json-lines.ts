import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, type Stats } from "node:fs";
import { messageOf } from "@agentd/protocol";
import { Decompress } from "fzstd";
import { linesFrom, readAt } from "../../base/file-lines.ts";
import { isObject, type Json, object, parseJson } from "./json.ts";
import { reach } from "./reach.ts";
import type { Transcript } from "./reader.ts";

const MiB = 1024 * 1024;
/** Parsing takes several times a line's size in memory. */
const longestLine = 16 * MiB;
/** How much is read before other conversations get their turn. */
const sliceBytes = 4 * MiB;
const newline = 0x0a;

/** `id` is unique to the line, for records that have no id of their own. */
export type RecordHandler = (record: Json, transcript: Transcript, id: string) => void;

interface Position {
  /** The start of the first line that has not been read. */
  offset: number;
  line: number;
  /** Tells a file that grew from one that was replaced. */
  seal: string;
  file: Pick<Stats, "ino" | "size" | "mtimeMs">;
}

/** Hands over the records that are new since the last call. Returns whether it reached the end. */
export function readJsonLines(path: string, transcript: Transcript, handle: RecordHandler): boolean {
  reach(path);
  const fd = openSync(path, "r");
  try {
    const { ino, size, mtimeMs } = fstatSync(fd);
    const file = { ino, size, mtimeMs };
    let from = transcript.memo.position as Position | undefined;
    if (from && isReplaced(fd, file, from)) {
      transcript.restart();
      from = undefined;
    }
    const lines = new Lines(transcript, handle, from?.line ?? 0);
    const start = from?.offset ?? 0;
    const { offset, done } = path.endsWith(".zst")
      ? inflate(path, fd, start, size, lines)
      : readSlice(fd, start, lines);
    transcript.memo.position = { offset, line: lines.count, seal: sealOf(fd, offset), file } satisfies Position;
    return done;
  } finally {
    closeSync(fd);
  }
}

/** Empty if it is damaged, and undefined until it has been written. */
export function firstRecord(path: string): Json | undefined {
  reach(path);
  if (path.endsWith(".zst")) return object(parseJson(firstInflatedLine(path)));
  const [first] = linesFrom(path);
  return first && object(parseJson(first.line.trimStart()));
}

function firstInflatedLine(path: string): string | undefined {
  const fd = openSync(path, "r");
  let start = Buffer.alloc(0);
  const stream = new Decompress((data) => {
    start = Buffer.concat([start, data]);
  });
  try {
    for (let at = 0; at < MiB && start.length < longestLine && !start.includes(newline); at += 4096) {
      stream.push(readAt(fd, at, 4096));
    }
    return start.toString("utf8", 0, start.indexOf(newline));
  } catch {
    return undefined;
  } finally {
    closeSync(fd);
  }
}

function isReplaced(fd: number, now: Position["file"], { file: before, offset, seal }: Position): boolean {
  const editedInPlace = now.size === before.size && now.mtimeMs !== before.mtimeMs;
  return now.ino !== before.ino || now.size < offset || editedInPlace || sealOf(fd, offset) !== seal;
}

/** A hash of the first and the last bytes that were read. */
function sealOf(fd: number, offset: number): string {
  const edge = Math.min(offset, 256);
  const hash = createHash("sha1");
  for (const position of [0, offset - edge]) hash.update(readAt(fd, position, edge));
  return hash.digest("base64");
}

function readSlice(fd: number, start: number, lines: Lines): { offset: number; done: boolean } {
  let end = start;
  while (end - lines.unfinishedBytes - start < sliceBytes) {
    const chunk = readAt(fd, end, MiB / 16);
    if (chunk.length === 0) {
      lines.end();
      return { offset: end - lines.unfinishedBytes, done: true };
    }
    end += chunk.length;
    lines.push(chunk);
  }
  return { offset: end - lines.unfinishedBytes, done: false };
}

/** A compressed stream cannot be entered in the middle, so it is read in one go. */
function inflate(
  path: string,
  fd: number,
  start: number,
  size: number,
  lines: Lines,
): { offset: number; done: boolean } {
  if (start === size) return { offset: size, done: true };
  if (start > 0) lines.restart();
  const stream = new Decompress((data) => lines.push(Buffer.from(data)));
  try {
    // Small steps, because a few bytes can stand for very many.
    for (let at = 0; at < size; at += 4096) {
      reach(path);
      stream.push(readAt(fd, at, 4096), at + 4096 >= size);
    }
    lines.end();
  } catch (error) {
    if (typeof (error as { code?: unknown }).code !== "number") throw error;
    lines.transcript.skipped(`the rest cannot be decompressed (${messageOf(error)})`);
  }
  return { offset: size, done: true };
}

/** Cuts bytes into records, holding at most one line of bounded length. */
class Lines {
  unfinishedBytes = 0;
  private pieces: Buffer[] = [];

  constructor(
    readonly transcript: Transcript,
    private readonly handle: RecordHandler,
    public count: number,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(newline); end >= 0; end = chunk.indexOf(newline, start)) {
      this.hold(chunk.subarray(start, end));
      this.finishLine();
      start = end + 1;
    }
    this.hold(chunk.subarray(start));
  }

  /** A last line without its newline counts once it is whole. Until then it is still being written. */
  end(): void {
    const record = parseJson(this.held());
    if (!isObject(record)) return;
    this.handle(record, this.transcript, `line-${this.count + 1}`);
    this.release();
  }

  restart(): void {
    this.transcript.restart();
    this.count = 0;
  }

  private finishLine(): void {
    const id = `line-${++this.count}`;
    const line = this.held();
    const record = parseJson(line);
    if (isObject(record)) {
      this.handle(record, this.transcript, id);
    } else if (this.unfinishedBytes > longestLine) {
      this.transcript.skipped(`line ${this.count} is longer than 16 MiB`);
      const size = Math.round(this.unfinishedBytes / MiB);
      this.transcript.put({ kind: "notice", id, text: `A record of ${size} MiB was left out here.` });
    } else if (line.trim() !== "") {
      this.transcript.skipped(`line ${this.count} is not a JSON object`);
    }
    this.release();
  }

  private hold(piece: Buffer): void {
    this.unfinishedBytes += piece.length;
    if (this.unfinishedBytes > longestLine) this.pieces = [];
    else if (piece.length > 0) this.pieces.push(piece);
  }

  /** Invalid UTF-8 becomes U+FFFD, and a byte order mark is dropped. */
  private held(): string {
    const [only] = this.pieces;
    return (only && this.pieces.length === 1 ? only : Buffer.concat(this.pieces)).toString().trimStart();
  }

  private release(): void {
    this.pieces = [];
    this.unfinishedBytes = 0;
  }
}
