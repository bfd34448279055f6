import type { IBuffer, IMarker, Terminal } from "@xterm/headless";

export interface MarkedText {
  /** From the mark to the end of the screen. */
  lines: string[];
  /** Whether the mark has been pushed out of the scrollback. */
  lostStart: boolean;
}

/** From a row on, with the lines that the terminal wrapped made whole again. */
export function linesOf(buffer: IBuffer, firstRow = 0): string[] {
  const lines: string[] = [];
  for (let row = firstRow; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    const start = line?.isWrapped ? (lines.pop() ?? "") : "";
    lines.push(start + (line?.translateToString(true) ?? ""));
  }
  const trimmed = lines.map((line) => line.trimEnd());
  while (trimmed.at(-1) === "") trimmed.pop();
  return trimmed;
}

/** Where the top of the screen once was. */
export class Mark {
  private readonly top: number;
  private readonly marker: IMarker | undefined;

  constructor(private readonly terminal: Terminal) {
    const { normal, active } = terminal.buffer;
    this.top = normal.baseY;
    // On the line above the screen, since erasing a line ends its markers.
    const canMark = active.type === "normal" && this.top > 0;
    this.marker = canMark ? terminal.registerMarker(-normal.cursorY - 1) : undefined;
  }

  /** How many lines have scrolled off the screen since. */
  get scrolled(): number {
    return Math.max(this.terminal.buffer.normal.baseY - this.row, 0);
  }

  get text(): MarkedText {
    const { active } = this.terminal.buffer;
    if (active.type === "alternate") return { lines: linesOf(active), lostStart: false };
    return { lines: linesOf(active, Math.min(this.row, active.baseY)), lostStart: this.isLost };
  }

  dispose(): void {
    this.marker?.dispose();
  }

  /** A marker that has ended has the line -1. */
  private get row(): number {
    return this.marker ? this.marker.line + 1 : this.top;
  }

  private get isLost(): boolean {
    const { buffer, options } = this.terminal;
    return this.row === 0 && buffer.normal.baseY === options.scrollback;
  }
}
