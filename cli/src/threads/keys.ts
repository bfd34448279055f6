import { didYouMean, usageError } from "../frame/usage.ts";
import type { ValueType } from "../frame/values.ts";

const namedKeys = new Map([
  ["enter", "\r"],
  ["escape", "\x1b"],
  ["tab", "\t"],
  ["shift-tab", "\x1b[Z"],
  ["space", " "],
  ["backspace", "\x7f"],
  ["up", "\x1b[A"],
  ["down", "\x1b[B"],
  ["right", "\x1b[C"],
  ["left", "\x1b[D"],
  ["home", "\x1b[H"],
  ["end", "\x1b[F"],
  ["page-up", "\x1b[5~"],
  ["page-down", "\x1b[6~"],
]);

/** A key's name, read as the bytes that a terminal sends for it. */
export const keyName: ValueType<string> = {
  placeholder: "KEY",
  completion: [...namedKeys.keys()],
  parse(word) {
    const name = word.toLowerCase();
    if (/^ctrl-[a-z[\\\]^_]$/.test(name)) return String.fromCharCode(name.charCodeAt(5) & 0x1f);
    const bytes = namedKeys.get(name === "esc" ? "escape" : name) ?? ([...word].length === 1 ? word : undefined);
    if (bytes !== undefined) return bytes;
    const names = [...namedKeys.keys()];
    const advice = didYouMean(name, names) || ` Give one character, ctrl-LETTER or one of: ${names.join(", ")}.`;
    throw usageError(`"${word}" is not a key.${advice}`);
  },
};
