import { AgentdError } from "@agentd/protocol";
import type { KeyStep, Screen } from "../../link/link.ts";
import type { AgentBehaviour } from "../behaviour.ts";
import { pasteUntilEchoed } from "../common/busy-ui.ts";
import { keys } from "../common/keys.ts";
import type { Signals } from "../signals.ts";
import { object, parseJson, texts } from "../transcripts/json.ts";
import { factOf, stateReport } from "./reports.ts";

interface InputBox {
  lines: string[];
  isShell: boolean;
  hasCursor: boolean;
  /** The cursor never moves into the placeholder. */
  isCursorAtStart: boolean;
}

/** A paste that is the name of such a file becomes an attachment. Past 150 characters a blank would follow a piece. */
const attachment = /^(.{1,150})(\.(?:png|jpe?g|gif|webp|avif|svg|pdf)['"]?\s*)$/i;
const leavesWithinMs = 5000;
const modifierBits: Record<string, number> = { shift: 1, alt: 2, meta: 2, option: 2, ctrl: 4, super: 8 };

/** The input box, whose last line names the agent and the model. A sidebar may stand to its right. */
export function inputBox(screen: Screen | undefined): InputBox | undefined {
  if (!screen) return undefined;
  const { lines, cursor } = screen;
  const bottom = lines.findLastIndex((line) => /^ *╹/.test(line));
  const [, margin, edge] = /^( *)(╹▀*)/.exec(lines[bottom] ?? "") ?? [];
  if (margin === undefined || edge === undefined) return undefined;
  const top = lines.slice(0, bottom).findLastIndex((line) => line[margin.length] !== "┃");
  const end = edge.length > 1 ? margin.length + edge.length : undefined;
  const inner = lines.slice(top + 1, bottom).map((line) => line.slice(margin.length + 1, end).trim());
  return {
    lines: inner.slice(0, -1),
    isShell: inner.at(-1) === "Shell",
    hasCursor: !cursor.hidden && cursor.row > top && cursor.row < bottom,
    isCursorAtStart: cursor.column <= margin.length + 3,
  };
}

/** A menu takes the cursor away. A request and a sub-agent's view take the whole box. */
export function hasKeyboard(signals: Signals): boolean {
  const box = inputBox(signals.screen);
  return (
    box?.hasCursor === true && !box.isShell && stateReport(signals)?.state !== "blocked" && !isLeaving(box, signals)
  );
}

/** A first prompt can be turned down before the start screen has given way to its conversation, and that box goes with its text. */
function isLeaving(box: InputBox, signals: Signals): boolean {
  const refusal = factOf(signals, "refusal");
  return (
    refusal !== undefined && (signals.screen?.at ?? 0) < refusal.at + leavesWithinMs && box.lines.some(isPlaceholder)
  );
}

/** Only the empty input box is sure to take a prompt as one: shell mode would run it. */
export function hasDraft({ screen, draftLength }: Signals): boolean {
  const box = inputBox(screen);
  if (!box) return draftLength > 0;
  return box.isShell || box.lines.some((line) => line !== "" && !(box.isCursorAtStart && isPlaceholder(line)));
}

export function isPlaceholder(line: string): boolean {
  return line.startsWith("Ask anything");
}

export function promptKeys(text: string, signals: Signals): KeyStep[] {
  // Nothing is typed that could not be sent.
  submitKey(signals);
  // Enter would complete a name at the end.
  const whole = /@\S*$/.test(text) ? `${text} ` : text;
  return (attachment.exec(whole)?.slice(1) ?? [whole]).flatMap((piece) => pasteUntilEchoed(piece));
}

export function nextForPrompt(text: string, signals: Signals): ReturnType<AgentBehaviour["nextForPrompt"]> {
  if (!hasDraft(signals)) return undefined;
  // A command's name opens the list of them, which has keys of its own.
  return { submit: /^\/\S*$/.test(text) ? keys.enter : submitKey(signals) };
}

/** The user may have bound another key than Enter. */
function submitKey(signals: Signals): string {
  const { submit = ["return"], newline } = object(parseJson(factOf(signals, "submit")?.message));
  const keysIn = (bindings: unknown): (string | undefined)[] =>
    texts(bindings).flatMap((binding) => binding.split(",").map(encoded));
  const key = keysIn(submit).find((candidate) => candidate && !keysIn(newline).includes(candidate));
  if (key) return key;
  throw new AgentdError(
    "UNSUPPORTED",
    'OpenCode has no key that agentd could send a prompt with. Bind "input_submit" in its tui.json to one, such as "return" or "ctrl+s".',
  );
}

/** A binding such as `ctrl+s`, in the kitty encoding. */
function encoded(binding: string): string | undefined {
  const modifiers = binding.trim().toLowerCase().split("+");
  const name = modifiers.pop() ?? "";
  const isEnter = name === "return" || name === "enter";
  if (modifiers.length === 0) return isEnter ? keys.enter : undefined;
  const bits = modifiers.reduce((sum, modifier) => sum + (modifierBits[modifier] ?? Number.NaN), 0);
  if (Number.isNaN(bits) || !(isEnter || name.length === 1)) return undefined;
  return `\x1b[${isEnter ? 13 : name.charCodeAt(0)};${bits + 1}u`;
}
