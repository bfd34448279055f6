import { altEnter, isReport, legacyKey, sequencesIn } from "./keys.ts";

/** How a person's keys changed the input line: `reset` emptied it, and then it grew by `delta` characters. */
export interface DraftChange {
  reset: boolean;
  delta: number;
}

const pasteStart = "\x1b[200~";
const pasteEnd = "\x1b[201~";
/** Only the end of a draft is needed, to tell how much a key deletes. */
const longestKept = 4096;

const arrow = /^\x1b(?:O|\[(?:1;1(?::[12])?)?)([AB])$/;

/** A guess, from the keys alone, at what a person has typed and not sent. In doubt there is a draft. */
export class Draft {
  private tail = "";
  private pasting = false;
  private change: DraftChange = { reset: false, delta: 0 };

  get isEmpty(): boolean {
    return this.tail === "";
  }

  /** Returns whether it was sent off. In a `multiline` editor a line feed is a new line, elsewhere it is Enter. */
  feed(data: string, multiline: boolean): boolean {
    let submitted = false;
    for (const sequence of sequencesIn(data)) {
      if (!this.pasting && isReport(sequence)) continue;
      if (sequence === pasteStart || sequence === pasteEnd) this.pasting = sequence === pasteStart;
      else if (this.pasting) this.add(sequence);
      else if (this.press(sequence === "\n" && !multiline ? "\r" : legacyKey(sequence))) submitted = true;
    }
    return submitted;
  }

  /** The change since the last call. */
  take(): DraftChange {
    const { change } = this;
    this.change = { reset: false, delta: 0 };
    return change;
  }

  /** Returns whether the key sent the draft off. */
  private press(key: string): boolean {
    if (key === "\r" && !this.tail.endsWith("\\")) return this.clear();
    if (key === "\x03") return this.clear();
    const direction = arrow.exec(key)?.[1];
    if (key === "\r" || key === "\n" || key === altEnter) this.add("\n");
    else if (key === "\x7f" || key === "\b") this.remove(/[\s\S]$/u);
    else if (key === "\x17" || key === "\x1b\x7f") this.remove(/(?<!\S)\S*\s*$/);
    else if (key === "\x15") this.killLine();
    // Up recalls an earlier prompt, and Down goes back towards the empty line.
    else if (direction === "A") this.add("\u2191");
    else if (direction === "B") this.remove(/\u2191$/);
    else if (key >= " ") this.add(key);
    return false;
  }

  private killLine(): void {
    if (this.tail.includes("\n")) this.remove(/\n$|(?<=\n).+$/);
    else this.clear();
  }

  private clear(): true {
    this.tail = "";
    this.change = { reset: true, delta: 0 };
    return true;
  }

  private add(text: string): void {
    this.tail = (this.tail + text).slice(-longestKept);
    this.change.delta += [...text].length;
  }

  private remove(end: RegExp): void {
    const removed = end.exec(this.tail)?.[0] ?? "";
    this.tail = this.tail.slice(0, this.tail.length - removed.length);
    this.change.delta -= [...removed].length;
  }
}
