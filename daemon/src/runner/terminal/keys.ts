const token =
  /\x1b\[M[\s\S]{3}|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\)|\x1bO.|\x1b[^\x1b]?|[^\x00-\x1f\x7f]+|[\s\S]/g;
const kittyKey = /^\x1b\[(?<code>\d+)[\d:]*(?:;(?<modifiers>\d*)(?::(?<event>\d))?[\d;:]*)?u$/;
const xtermKey = /^\x1b\[27;(?<modifiers>\d+);(?<code>\d+)~$/;
const [shift, alt, ctrl] = [1, 2, 4];
export const altEnter = "\x1b\r";

/** Whether a person is behind this input, and not only the terminal with its reports. */
export function holdsKeys(input: string): boolean {
  return sequencesIn(input).some((sequence) => !isReport(sequence));
}

export function holdsCtrlZ(input: string): boolean {
  return sequencesIn(input).some((sequence) => legacyKey(sequence) === "\x1a");
}

/** As a plain terminal would send it. */
export function lastKeyIn(input: string): string | undefined {
  return sequencesIn(input)
    .map(legacyKey)
    .findLast((key) => key !== "" && !isReport(key));
}

/** Splits a terminal's input into runs of text, control characters and escape sequences. */
export function sequencesIn(input: string): string[] {
  return input.match(token) ?? [];
}

/** Mouse, focus and other reports: the terminal sends them, not the keyboard. */
export function isReport(sequence: string): boolean {
  return /^\x1b(?:\[[<?MIO]|[\]P].)/.test(sequence);
}

/** A key in the kitty or modifyOtherKeys encoding, as a plain terminal would send it. Empty for one that types nothing. */
export function legacyKey(sequence: string): string {
  const fields = (kittyKey.exec(sequence) ?? xtermKey.exec(sequence))?.groups;
  if (!fields) return sequence;
  const code = Number(fields.code);
  const modifiers = (Number(fields.modifiers) || 1) - 1;
  const isFunctionKey = (code >= 0xe000 && code <= 0xf8ff) || code > 0x10ffff;
  if (fields.event === "3" || isFunctionKey) return "";
  if (code === 13 && modifiers & (shift | alt | ctrl)) return altEnter;
  const key = String.fromCodePoint(modifiers & ctrl && code < 127 ? code & 0x1f : code);
  return modifiers & alt ? `\x1b${key}` : key;
}
