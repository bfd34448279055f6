import type { TurnText } from "../runner/link.ts";

const lostStartNote = "[… the start has scrolled out of the terminal …]";
const looksLikeInputLine = /[>$#%❯›»] $/;

/** What a terminal gained in a turn, less the echo of the prompt and the program's next input line. */
export function replyIn({ text, lostStart, inputLine, cursorLine }: TurnText, prompt: string): string {
  const signs = [inputLine, looksLikeInputLine.test(cursorLine) ? cursorLine : ""].map(squashed);
  const lines = text.split("\n");
  const nextInput = lines.findLastIndex((line) => line !== "" && signs.includes(squashed(line)));
  const printed = nextInput < 0 ? lines : lines.slice(0, nextInput);
  const reply = lostStart ? [lostStartNote, ...printed] : afterEcho(printed, prompt, signs);
  return reply.join("\n").replace(/^\n+/, "").trimEnd();
}

/** An echo that the program has shortened stays, since it cannot be told from a reply. */
function afterEcho(lines: string[], prompt: string, signs: string[]): string[] {
  const [first = "", ...rest] = prompt.trim().split("\n").map(squashed);
  const isEcho = (line: string, row: number): boolean =>
    signs.some((sign) => (sign !== "" || row === 0) && squashed(line) === sign + first);
  const echo = lines.findIndex(isEcho);
  if (echo < 0) return lines;
  const unechoed = rest.findIndex((wanted, n) => !squashed(lines[echo + 1 + n] ?? "").endsWith(wanted));
  return lines.slice(echo + 1 + (unechoed < 0 ? rest.length : unechoed));
}

/** A terminal shows tabs as blanks. */
function squashed(line: string): string {
  return line.replace(/\s+/g, "");
}
