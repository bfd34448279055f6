import type { KeyStep } from "../../runner/link.ts";

export const keys = {
  enter: "\r",
  escape: "\x1b",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  ctrlC: "\x03",
  ctrlK: "\x0b",
  ctrlU: "\x15",
} as const;

export function pasteAndSubmit(text: string, pauseMs?: number): KeyStep[] {
  return submitAfter(paste(text), pauseMs);
}

/** The pause keeps Enter from being read as part of the input, and lets the runner give up if a dialog opens. */
export function submitAfter(input: string, pauseMs = 150): KeyStep[] {
  return [input, { pauseMs }, keys.enter];
}

export function paste(text: string): string {
  return `\x1b[200~${withoutKeys(text)}\x1b[201~`;
}

/** Control characters would end a paste or act as keys, so they become their Unicode pictures, such as ␛. */
export function withoutKeys(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, pictureOf);
}

function pictureOf(control: string): string {
  const code = control.charCodeAt(0);
  if (code < 0x20) return String.fromCharCode(0x2400 + code);
  return code === 0x7f ? "␡" : "\ufffd";
}
