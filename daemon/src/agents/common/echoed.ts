import type { KeyStep } from "../../runner/link.ts";
import { keys, paste } from "./keys.ts";

/**
 * Presses Enter only once the text shows, for a UI that drops an Enter which it reads together with the paste.
 * A blank follows an ending that would make Enter continue the line or complete a name.
 */
export function submitOnceEchoed(text: string, trickyEnding?: RegExp): KeyStep[] {
  return [paste(trickyEnding?.test(text) ? `${text} ` : text), { pauseMs: 100, afterEcho: true }, keys.enter];
}
