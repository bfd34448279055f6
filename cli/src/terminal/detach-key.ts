import type { Client } from "@agentd/protocol";

const pasteStart = "\x1b[200~";
const pasteEnd = "\x1b[201~";
/** A paste marker, a key in the kitty or modifyOtherKeys encoding, or a control character. */
const candidate = /\x1b\[20[01]~|\x1b\[([\d:]+);(\d+)(?::(\d))?[\d;:]*u|\x1b\[27;(\d+);(\d+)~|[\x01-\x1a\x1c-\x1f]/g;
const [shift, ctrl, locks] = [1, 4, 64 + 128];
const release = "3";
/** The keys that these share on most keyboards. */
const unshifted: Record<string, string> = { "^": "6", _: "-" };

/** The user's detach key. */
export async function detachKeyOf(client: Client): Promise<DetachKey> {
  return new DetachKey((await client.request("terminal/settings")).detachKey);
}

/** Finds a control key in a terminal's input, however the agent has asked for keys to be encoded. */
export class DetachKey {
  /** Such as `Ctrl-\`. */
  readonly label: string;
  private readonly character: string;
  private pasting = false;

  /** `setting` is such as `ctrl-]`. */
  constructor(setting: string) {
    this.character = setting.slice(-1);
    this.label = `Ctrl-${this.character.toUpperCase()}`;
  }

  /** Where the key is in the next piece of input, or -1. Inside a paste it is text. */
  indexIn(input: string): number {
    for (const match of input.matchAll(candidate)) {
      const [sequence] = match;
      if (sequence === pasteStart || sequence === pasteEnd) this.pasting = sequence === pasteStart;
      else if (!this.pasting && this.is(match)) return match.index;
    }
    return -1;
  }

  private is([sequence, kittyCodes, kittyModifiers, event, xtermModifiers, xtermCode]: RegExpExecArray): boolean {
    const { character } = this;
    if (sequence.length === 1) return sequence.charCodeAt(0) === (character.charCodeAt(0) & 0x1f);
    const modifiers = (Number(kittyModifiers ?? xtermModifiers) - 1) & ~locks;
    const held = modifiers === ctrl || (modifiers === ctrl + shift && character in unshifted);
    // Kitty may name the key three ways: plain, shifted, and by its place on a US keyboard.
    const codes = (kittyCodes ?? xtermCode ?? "").split(":").map(Number);
    const named = [character, unshifted[character]].some((name) => name && codes.includes(name.charCodeAt(0)));
    return held && named && event !== release;
  }
}
