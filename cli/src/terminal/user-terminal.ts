import { constants } from "node:os";
import { limits, type TerminalColors, type TerminalSize } from "@agentd/protocol";
import { Trail } from "./trail.ts";

/** Every terminal answers the last of these, which tells that no more answers will come. */
const colorQueries = "\x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[c";
const answer = /\x1b\](1[01]);([^\x07\x1b]*)(?:\x07|\x1b\\)|\x1b\[\?[\d;]*c/g;
const answerTimeoutMs = 150;

const [saveTitle, restoreTitle] = ["\x1b[22;0t", "\x1b[23;0t"];
const [beginFrame, endFrame] = ["\x1b[?2026h", "\x1b[?2026l"];
/** Not the usual way, on which many terminals copy the screen to their scrollback. */
const eraseScreen = "\x1b[1;2H\x1b[J\x1b[H\x1b[2K";
const endingSignals = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

export interface TerminalEvents {
  input(data: string): void;
  resize(): void;
}

/** The terminal that agentctl runs in, lent to an agent. It is given back clean on every way out. */
export class UserTerminal {
  private readonly trail = new Trail();
  private readonly answers = new Map<string, string>();
  private answered = (): void => {};
  private painted = false;
  private atLineStart = true;
  private readonly releases: (() => void)[] = [];

  constructor(events: TerminalEvents) {
    const { stdin, stdout } = process;
    stdin.setRawMode(true).setEncoding("utf8");
    this.listen(stdin, "data", (data: string) => {
      const typed = this.withoutAnswers(data);
      if (typed) events.input(typed);
    });
    this.listen(stdout, "resize", events.resize);
    this.listen(process, "exit", () => this.release());
    for (const signal of endingSignals) this.listen(process, signal, () => exitBy(signal));
    for (const event of ["end", "error"]) this.listen(stdin, event, () => exitBy("SIGHUP"));
    stdin.resume();
  }

  get size(): TerminalSize | undefined {
    const { columns, rows } = process.stdout;
    if (!(columns >= 2 && rows >= 1)) return undefined;
    return { columns: Math.min(columns, limits.terminalColumns), rows: Math.min(rows, limits.terminalRows) };
  }

  async colors(): Promise<TerminalColors | undefined> {
    process.stdout.write(colorQueries);
    await new Promise<void>((resolve) => {
      this.answered = resolve;
      setTimeout(resolve, answerTimeoutMs).unref();
    });
    const [foreground, background] = [this.answers.get("10"), this.answers.get("11")];
    return foreground && background ? { foreground, background } : undefined;
  }

  show(output: string): void {
    process.stdout.write(this.prepared(output));
  }

  repaint(picture: string): void {
    // What the user had on the screen is scrolled away, not erased.
    const makeRoom = this.painted ? this.trail.undo() : saveTitle + "\n".repeat((this.size?.rows ?? 1) - 1);
    this.painted = true;
    process.stdout.write(beginFrame + makeRoom + eraseScreen + this.prepared(picture) + endFrame);
  }

  /** A line over the top row, which lasts until the next repaint. */
  announce(text: string): void {
    const line = ` ${text} `.slice(0, this.size?.columns);
    if (this.painted) process.stdout.write(`\x1b7\x1b[H\x1b[0;7m${line}\x1b[0m\x1b[K\x1b8`);
  }

  release(): void {
    for (const release of this.releases.splice(0)) release();
    const newLine = this.atLineStart || this.trail.onAlternateScreen ? "" : "\n";
    try {
      if (this.painted) process.stdout.write(`${this.trail.undo()}${restoreTitle}${newLine}\r\x1b[J`);
      process.stdin.setRawMode(false).pause();
    } catch {
      // The terminal itself is gone.
    }
  }

  private prepared(output: string): string {
    this.trail.follow(output);
    const printed = output.slice(-256).replace(/\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\r/g, "");
    if (printed) this.atLineStart = printed.endsWith("\n");
    // Node's raw mode still turns a line feed into CR LF. Index moves down and keeps the column.
    return output.replace(/(?<!\r)\n/g, "\x1bD");
  }

  /** Late answers too: the agent's own queries never get here, so these can only be ours. */
  private withoutAnswers(input: string): string {
    return input.replace(answer, (_, slot: string | undefined, color: string) => {
      if (slot) this.answers.set(slot, color);
      else this.answered();
      return "";
    });
  }

  private listen(source: NodeJS.EventEmitter, event: string, listener: (data: string) => void): void {
    source.on(event, listener);
    this.releases.push(() => source.off(event, listener));
  }
}

function exitBy(signal: (typeof endingSignals)[number]): never {
  process.exit(128 + constants.signals[signal]);
}
