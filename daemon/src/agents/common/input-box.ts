import type { KeyStep, Screen } from "../../runner/link.ts";
import type { Signals } from "../signals.ts";
import { keys } from "./keys.ts";

export interface InputBox {
  /** The row of its first line. */
  row: number;
  /** What it shows, which may be a placeholder. */
  lines: string[];
  /** Whether it is sure to hold text: the cursor never moves into a placeholder. */
  filled: boolean;
}

const border = /^[─╭╰]─{7}/;
const firstLine = /^(?:│ )?[❯›>▌!](?:\s|$)/;

/** An input box that begins with a prompt sign: between two rules, or else on the cursor's row. */
export function readInputBox(screen: Screen | undefined): InputBox | undefined {
  if (!screen) return undefined;
  const { lines, cursor } = screen;
  const [row, end] = betweenRules(lines) ?? [cursor.row, cursor.row + 1];
  const sign = firstLine.exec(lines[row] ?? "")?.[0].trimEnd();
  if (sign === undefined) return undefined;

  const column = sign.length + 1;
  const content = lines.slice(row, end).map((line) => line.slice(column).replace(/\s*│$/, ""));
  const isMenu = !border.test(lines[row - 1] ?? "") && (cursor.column < column || /^\d+\. /.test(content[0] ?? ""));
  if (isMenu) return undefined;
  const cursorMoved = cursor.row === row ? cursor.column > column : cursor.row > row && cursor.row < end;
  return { row, lines: content, filled: sign === "!" || content.length > 1 || (cursorMoved && content[0] !== "") };
}

/** Ctrl-U takes a line, and then the line break before it. */
export function clearDraftKeys({ screen }: Signals): KeyStep[] {
  const box = readInputBox(screen);
  return box?.filled ? [keys.ctrlU.repeat(2 * box.lines.length)] : [];
}

function betweenRules(lines: string[]): [number, number] | undefined {
  const bottom = lines.findLastIndex((line) => border.test(line));
  const top = lines.slice(0, Math.max(bottom, 0)).findLastIndex((line) => border.test(line));
  return top >= 0 && firstLine.test(lines[top + 1] ?? "") && !hasOtherEntries(lines.slice(top + 2, bottom))
    ? [top + 1, bottom]
    : undefined;
}

/** Every further line of a draft is indented. In the transcript above a dialog, some are not. */
function hasOtherEntries(lines: string[]): boolean {
  return lines.some((line) => /^[^\s│]/.test(line));
}
