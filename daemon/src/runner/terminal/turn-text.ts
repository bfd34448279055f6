import type { Journal } from "../host/journal.ts";
import type { ProcessEntry, TerminalEntry, TurnText } from "../link.ts";
import type { Mark } from "./buffer-text.ts";
import type { Emulator } from "./emulator.ts";

export const longestKeptText = 1024 * 1024;

interface Turn {
  id: string;
  mark: Mark;
  /** The screen, and the cursor's line, as the turn began. */
  shown: string[];
  inputLine: string;
}

/** Keeps apart what the terminal has gained since the latest prompt, for an agent that has no transcript to read. */
export class Turns {
  private current: Turn | undefined;

  constructor(
    private readonly journal: Journal<TerminalEntry | ProcessEntry>,
    private readonly emulator: Emulator,
  ) {}

  begin(id: string): void {
    this.end();
    const mark = this.emulator.mark();
    this.current = { id, mark, shown: this.emulator.textFrom(mark).lines, inputLine: this.beforeCursor() };
  }

  end(): void {
    const text = this.text();
    if (text) this.journal.append({ type: "turnText", ...text });
    this.current?.mark.dispose();
    this.current = undefined;
  }

  text(): TurnText | undefined {
    if (!this.current) return undefined;
    const { id, mark, shown, inputLine } = this.current;
    const { lines, lostStart } = this.emulator.textFrom(mark);
    const firstNew = lostStart ? 0 : lines.findIndex((line, row) => line !== shown[row]);
    const text = firstNew < 0 ? "" : lines.slice(firstNew).join("\n");
    return {
      turn: id,
      text: text.slice(-longestKeptText),
      lostStart: lostStart || text.length > longestKeptText,
      inputLine,
      cursorLine: this.beforeCursor(),
    };
  }

  private beforeCursor(): string {
    const { lines, cursor } = this.emulator.screen();
    return (lines[cursor.row] ?? "").padEnd(cursor.column);
  }
}
