/** Anything but text, tabs, line ends, styles and erasing within the line. */
const notPlain = /[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x80-\x9f]|\x1b(?!\[[\d;:]*[mK])/;
const style = /\x1b\[[\d;:]*m/g;
const mostHeld = 1024 * 1024;
const pieceLength = 2048;

export interface Parser {
  parse(text: string): void;
  /** After this many new lines, nothing is left of what came before. Infinite while a part of the screen is fixed. */
  linesToForget(): number;
}

/**
 * Puts off parsing plain lines until someone looks, and never parses those that would have scrolled out
 * of the scrollback by then. Parsing is most of what a flood costs.
 */
export class FastForward {
  private pieces: { text: string; lines: number }[] = [];
  private lines = 0;
  private length = 0;

  constructor(private readonly parser: Parser) {}

  /** Takes output that ends with a whole sequence. */
  write(text: string): void {
    if (notPlain.test(text)) {
      this.catchUp();
      this.parser.parse(text);
      return;
    }
    this.hold(text);
    this.dropForgotten();
    if (this.length > mostHeld) this.catchUp();
  }

  catchUp(): void {
    this.lines = 0;
    this.length = 0;
    for (const { text } of this.pieces.splice(0)) this.parser.parse(text);
  }

  private hold(text: string): void {
    const lines = countLines(text);
    const last = this.pieces.at(-1);
    if (last && last.text.length < pieceLength) {
      last.text += text;
      last.lines += lines;
    } else {
      this.pieces.push({ text, lines });
    }
    this.lines += lines;
    this.length += text.length;
  }

  private dropForgotten(): void {
    const needed = this.parser.linesToForget();
    for (let first = this.pieces[0]; first && this.lines - first.lines > needed; first = this.pieces[0]) {
      this.pieces.shift();
      this.lines -= first.lines;
      this.length -= first.text.length;
      this.parser.parse(lastingStyles(first.text));
    }
  }
}

function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) if (text[at - 1] === "\r") count++;
  return count;
}

/** The styles since the last reset, which colour what comes after the text. */
function lastingStyles(text: string): string {
  const reset = text.lastIndexOf("\x1b[0m");
  return text.slice(Math.max(reset, 0)).match(style)?.join("") ?? "";
}
