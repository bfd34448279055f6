import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import { PassThrough } from "node:stream";
import { safe } from "../render/safe.ts";

export interface Key {
  /** A character as typed, `paste`, or a name such as `enter`, `ctrl-t` or `alt-left`. */
  name: string;
  /** What it would add to a text. */
  text?: string;
}

/** How long a lone Escape waits to see whether it begins a sequence. */
const escapeCodeTimeout = 40;
const ourNames: Record<string, string> = { return: "enter", enter: "ctrl-j" };

/** A stream that turns a terminal's input into keys. A paste is one key, so nothing in it acts as a command. */
export function keyboard(onKey: (key: Key) => void): PassThrough {
  const input = new PassThrough();
  let pasted: string | undefined;
  emitKeypressEvents(input, { escapeCodeTimeout } as unknown as Interface);
  return input.on("keypress", (_: unknown, press: Keypress) => {
    if (press.name === "paste-start") {
      pasted = "";
    } else if (pasted === undefined) {
      onKey(keyOf(press));
    } else if (press.name === "paste-end") {
      onKey({ name: "paste", text: safe(pasted) });
      pasted = undefined;
    } else {
      pasted += press.sequence;
    }
  });
}

function keyOf({ sequence = "", name = "", ctrl, meta, shift }: Keypress): Key {
  if (/^[^\x00-\x1f\x7f-\x9f]+$/.test(sequence)) return { name: sequence, text: sequence };
  if (name === "escape") return { name };
  // Node has no names for Ctrl with \ ] ^ and _.
  if (/^[\x1c-\x1f]$/.test(sequence)) return { name: `ctrl-${String.fromCharCode(sequence.charCodeAt(0) + 0x40)}` };
  return { name: `${ctrl ? "ctrl-" : ""}${meta ? "alt-" : ""}${shift ? "shift-" : ""}${ourNames[name] ?? name}` };
}
