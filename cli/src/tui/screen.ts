import { constants } from "node:os";
import type { TerminalSize } from "@agentd/protocol";
import { truncate } from "../render/width.ts";
import { type Key, keyboard } from "./keyboard.ts";

export interface Frame {
  lines: string[];
  /** Counted from 0. Without one the cursor is hidden. */
  cursor?: { row: number; column: number };
  /** Asks to be drawn again after this long, for a spinner or a clock. */
  staleAfterMs?: number;
}

export interface App {
  draw(size: TerminalSize): Frame;
  press(key: Key): void;
}

/** The alternate screen, bracketed paste, the wheel as arrow keys, and no wrapping at the margin. */
const enter = "\x1b[?1049h\x1b[?2004h\x1b[?1007h\x1b[?7l";
const leave = "\x1b[0m\x1b[?7h\x1b[?1007l\x1b[?2004l\x1b[?25h\x1b[?1049l";
const shortestFrameMs = 16;
const endingSignals = ["SIGTERM", "SIGHUP"] as const;

/** Lends the whole terminal to an app, and gives it back as it was on every way out. */
export class Screen {
  private shown: string[] = [];
  private timer: NodeJS.Timeout | undefined;
  private drawIsDue = false;
  private nextDrawAt = 0;
  private isOpen = false;
  private hasDrawn = false;
  private readonly keys = keyboard((key) => {
    if (this.isOpen) this.app.press(key);
    this.invalidate();
  });

  constructor(private readonly app: App) {}

  open(): void {
    this.isOpen = true;
    process.on("exit", this.close);
    for (const signal of endingSignals) process.on(signal, exitBySignal);
    process.stdin.setRawMode(true).on("data", this.read).resume();
    process.stdout.on("resize", this.redrawAll).write(enter);
    // Keys that were typed ahead are read first, so that none can answer what its user has not seen.
    this.shown = [];
    this.hasDrawn = false;
    this.drawIsDue = true;
    setImmediate(() => setImmediate(() => this.isOpen && this.draw()));
  }

  readonly close = (): void => {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.timer);
    process.off("exit", this.close);
    for (const signal of endingSignals) process.off(signal, exitBySignal);
    process.stdout.off("resize", this.redrawAll).write(leave);
    process.stdin.off("data", this.read).setRawMode(false).pause();
  };

  /** Draws soon. Any number of calls meanwhile cost one frame. */
  readonly invalidate = (): void => {
    if (!this.isOpen || this.drawIsDue) return;
    this.drawIsDue = true;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.draw(), Math.max(0, this.nextDrawAt - Date.now()));
  };

  /** A terminal that was not raw yet has turned Enter into a line feed. */
  private readonly read = (input: Buffer | string): void =>
    void this.keys.write(this.hasDrawn ? input : String(input).replaceAll("\n", "\r"));

  private readonly redrawAll = (): void => {
    this.shown = [];
    this.draw();
  };

  private draw(): void {
    const began = Date.now();
    const size = { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
    const { lines, cursor, staleAfterMs } = this.app.draw(size);
    const rows = Array.from({ length: size.rows }, (_, row) => truncate(lines[row] ?? "", size.columns));
    const changes = rows.map((line, row) => (line === this.shown[row] ? "" : `${moveTo(row, 0)}\x1b[0m\x1b[2K${line}`));
    const caret = cursor ? `${moveTo(cursor.row, cursor.column)}\x1b[?25h` : "";
    process.stdout.write(`\x1b[?2026h\x1b[?25l${changes.join("")}${caret}\x1b[?2026l`);
    this.shown = rows;
    this.hasDrawn = true;

    this.drawIsDue = false;
    // A flood of changes to something costly to lay out must leave time for reading keys.
    this.nextDrawAt = Date.now() + Math.max(shortestFrameMs, 2 * (Date.now() - began));
    clearTimeout(this.timer);
    if (staleAfterMs !== undefined) this.timer = setTimeout(this.invalidate, staleAfterMs);
  }
}

function moveTo(row: number, column: number): string {
  return `\x1b[${row + 1};${column + 1}H`;
}

function exitBySignal(signal: NodeJS.Signals): void {
  process.exit(128 + constants.signals[signal]);
}
