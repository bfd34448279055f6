const ESC = "\x1b";
/** A clipboard or an image can be longer. It then passes in pieces. */
const longestHeld = 256 * 1024;

const unfinished = /\x1b(?:\[[0-?]*[ -/]*|[ -/]*|[\]P_^X][^\x07\x18\x1a\x1b]*\x1b?)$/y;

/** Holds back an escape sequence that a read has cut in two, so that every piece of output stands by itself. */
export class SequenceJoiner {
  private held = "";

  push(chunk: string): string {
    const text = this.held + chunk;
    const cut = unfinishedFrom(text);
    this.held = text.length - cut <= longestHeld ? text.slice(cut) : "";
    return text.slice(0, text.length - this.held.length);
  }
}

function unfinishedFrom(text: string): number {
  const last = text.lastIndexOf(ESC);
  // A final ESC may be half of the terminator of a string that began earlier.
  const starts = last > 0 && last === text.length - 1 ? [text.lastIndexOf(ESC, last - 1), last] : [last];
  for (const start of starts) {
    unfinished.lastIndex = start;
    if (start >= 0 && unfinished.test(text)) return start;
  }
  return text.length;
}

const controlQueries = [
  /[>=]?[\d;]*c/, // device attributes
  /\??[\d;]*n/, // status, cursor position, colour scheme
  />\d*q/, // name and version
  /\??\d*\$p/, // the state of a mode
  /\?[\d;]*[umS]/, // keyboard flags, key modifiers, graphics
  /(?:1[1345689]|2[01])(?:;\d+)*t/, // window reports
];
const stringQueries = [
  /\]7501;/, // status reports, and the probe for them
  /\](?:4|5|1\d|21|22|52|99);[^\x07\x1b?]*\?/, // colours, pointer, clipboard, notifications
  /\]1337;(?:Capabilities|Report)/,
  /P[$+]q/, // settings and terminfo
  /_G[^\x1b;]*a=q/, // kitty graphics
];
const anyOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join("|");
const query = new RegExp(
  `\x1b(?:\\[(?:${anyOf(controlQueries)})|(?:${anyOf(stringQueries)})[^\x07\x1b]*(?:\x07|\x1b\\\\)|Z)`,
  "g",
);

/** The runner is the terminal that answers. An attached one would answer a second time. */
export function withoutQueries(text: string): string {
  return text.replace(query, "");
}
