import type { Terminal } from "@xterm/headless";

/** All that agentd needs of xterm.js beyond its API. The emulator's tests show whether a new version still has it. */
interface Core {
  _inputHandler: { parse(data: string): void };
  buffer: ScrollRegion;
  buffers: Record<"normal" | "alt", Buffer>;
}

interface Buffer {
  lines: { length: number; get(row: number): Line };
  getNullCell(): unknown;
}

interface Line {
  getWidth(column: number): number;
  setCell(column: number, cell: unknown): void;
  resize(columns: number, fill: unknown): void;
}

/** Rows, counted from 0. */
export interface ScrollRegion {
  scrollTop: number;
  scrollBottom: number;
}

const coreOf = (terminal: Terminal): Core => (terminal as unknown as { _core: Core })._core;

/** `write` would wait for a timer, and queue without bound. */
export function parseNow(terminal: Terminal, text: string): void {
  coreOf(terminal)._inputHandler.parse(text);
}

/** Undefined while the whole screen scrolls. */
export function scrollRegion(terminal: Terminal): ScrollRegion | undefined {
  const region = coreOf(terminal).buffer;
  return region.scrollTop > 0 || region.scrollBottom < terminal.rows - 1 ? region : undefined;
}

/** A terminal that has narrowed keeps cells beyond its edge, which would come back in its text and repaints. */
export function cutToWidth(terminal: Terminal): void {
  const { normal, alt } = coreOf(terminal).buffers;
  for (const buffer of [normal, alt]) {
    const blank = buffer.getNullCell();
    for (let row = 0; row < buffer.lines.length; row++) {
      const line = buffer.lines.get(row);
      line.resize(terminal.cols, blank);
      if (line.getWidth(terminal.cols - 1) === 2) line.setCell(terminal.cols - 1, blank);
    }
  }
}
