import { graphemes, widthOf } from "../render/width.ts";
import type { Key } from "./keyboard.ts";
import type { Frame } from "./screen.ts";

/** Enough text around the cursor to hold any one character, without segmenting a whole paste. */
const nearby = 64;

/** A text being typed, with the keys of readline. */
export class Editor {
  private before = "";
  private after = "";

  get text(): string {
    return this.before + this.after;
  }

  set text(text: string) {
    this.before = text;
    this.after = "";
  }

  press({ name, text }: Key): void {
    switch (name) {
      case "alt-enter":
      case "ctrl-j":
        this.before += "\n";
        break;
      case "left":
      case "ctrl-b":
        this.goBack(this.characterBefore);
        break;
      case "right":
      case "ctrl-f":
        this.goOn(this.characterAfter);
        break;
      case "ctrl-left":
      case "alt-left":
      case "alt-b":
        this.goBack(this.wordBefore);
        break;
      case "ctrl-right":
      case "alt-right":
      case "alt-f":
        this.goOn(/^\s*\S*/.exec(this.after)?.[0].length ?? 0);
        break;
      case "home":
      case "ctrl-a":
        this.goBack(this.lineBefore);
        break;
      case "end":
      case "ctrl-e":
        this.goOn(this.lineAfter);
        break;
      case "backspace":
        this.erase(this.characterBefore);
        break;
      case "ctrl-w":
      case "alt-backspace":
        this.erase(this.wordBefore);
        break;
      case "ctrl-u":
        this.erase(this.lineBefore || this.characterBefore);
        break;
      case "delete":
      case "ctrl-d":
        this.after = this.after.slice(this.characterAfter);
        break;
      case "ctrl-k":
        this.after = this.after.slice(this.lineAfter || 1);
        break;
      default:
        this.before += text ?? "";
    }
  }

  /** The rows around the cursor, after a label. */
  draw(label: string, columns: number, mostRows: number): Required<Pick<Frame, "lines" | "cursor">> {
    const indent = widthOf(label);
    const room = Math.max(2, columns - indent - 1);
    const visible = room * mostRows * 2;
    const rows = [""];
    let column = 0;
    const lay = (text: string): void => {
      for (const character of graphemes(text.replaceAll("\t", "  "))) {
        if (character === "\n" || column + widthOf(character) > room) {
          rows.push("");
          column = 0;
        }
        if (character === "\n") continue;
        rows[rows.length - 1] += character;
        column += widthOf(character);
      }
    };
    lay(this.before.slice(-visible));
    const cursor = { row: rows.length - 1, column: indent + column };
    lay(this.after.slice(0, visible));
    const first = Math.max(0, cursor.row + 1 - mostRows);
    return {
      lines: rows.slice(first, first + mostRows).map((row, index) => (index === 0 ? label : " ".repeat(indent)) + row),
      cursor: { ...cursor, row: cursor.row - first },
    };
  }

  private get characterBefore(): number {
    return graphemes(this.before.slice(-nearby)).at(-1)?.length ?? 0;
  }

  private get characterAfter(): number {
    return graphemes(this.after.slice(0, nearby))[0]?.length ?? 0;
  }

  private get wordBefore(): number {
    const words = this.before.trimEnd();
    return this.before.length - Math.max(words.lastIndexOf(" "), words.lastIndexOf("\n")) - 1;
  }

  private get lineBefore(): number {
    return this.before.length - this.before.lastIndexOf("\n") - 1;
  }

  private get lineAfter(): number {
    return `${this.after}\n`.indexOf("\n");
  }

  private goBack(length: number): void {
    this.after = this.before.slice(this.before.length - length) + this.after;
    this.erase(length);
  }

  private goOn(length: number): void {
    this.before += this.after.slice(0, length);
    this.after = this.after.slice(length);
  }

  private erase(length: number): void {
    this.before = this.before.slice(0, this.before.length - length);
  }
}
