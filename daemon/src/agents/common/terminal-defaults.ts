import type { WaitingFor } from "@agentd/protocol";
import type { KeyStep } from "../../runner/link.ts";
import type { AgentBehaviour, Decision } from "../behaviour.ts";
import type { Signals } from "../signals.ts";
import { keys, pasteAndSubmit, withoutKeys } from "./keys.ts";
import { type Menu, moveOrConfirm, optionFor, readMenu, readPlainMenu, requireOption } from "./menu.ts";
import { readPatterns, readyPatterns } from "./patterns.ts";
import { readReports, sendsReports } from "./reports.ts";

export type TerminalBehaviour = Pick<
  AgentBehaviour,
  | "readState"
  | "knowsWhenReady"
  | "hasDraft"
  | "isCommand"
  | "promptKeys"
  | "dialogTitles"
  | "answerKeys"
  | "interruptKeys"
>;

/** How agentd reads and drives a terminal program of which it knows only the definition. */
export const terminalDefaults: TerminalBehaviour = {
  readState: (signals, definition) =>
    readReports(signals) ?? (sendsReports(signals) ? undefined : readPatterns(signals, definition)),
  knowsWhenReady: (signals, definition) =>
    readyPatterns(definition).length > 0 || (signals !== undefined && sendsReports(signals)),
  hasDraft: ({ draftLength }) => draftLength > 0,
  isCommand: (text) => /^\s*[!/]/.test(text),
  promptKeys: submit,
  dialogTitles: [],
  answerKeys,
  interruptKeys: (signals) => [isInteractiveUi(signals) ? keys.escape : keys.ctrlC],
};

function submit(text: string, { screen }: Signals): KeyStep[] {
  return screen?.bracketedPaste
    ? pasteAndSubmit(text)
    : [withoutKeys(text).replace(/\n+$/, ""), { pauseMs: 50 }, keys.enter];
}

function answerKeys(decision: Decision, request: WaitingFor, signals: Signals): KeyStep[] | undefined {
  const menu = openMenu(signals);
  // A denial presses Enter only in what is surely a menu, which also offers to approve.
  const isChoice =
    menu && optionFor(decision, menu) && (decision.type !== "deny" || optionFor({ type: "approve" }, menu));
  if (menu && (decision.type === "approve" || isChoice)) {
    return moveOrConfirm(requireOption(decision, menu), menu);
  }
  if (decision.type === "answer") {
    // Text and Enter at a menu would pick whatever is selected.
    if (menu && request.kind !== "question") requireOption(decision, menu);
    return submit(decision.text, signals);
  }
  if (decision.type === "approve") return ["y", keys.enter];
  return menu || isInteractiveUi(signals) ? [keys.escape] : ["n", keys.enter];
}

/** An old menu or a quoted line can look the same, but then the cursor waits on a line of text below it. */
function openMenu({ screen }: Signals): Menu | undefined {
  const menu = readMenu(screen) ?? readPlainMenu(screen);
  if (!screen || !menu?.some(({ selected }) => selected)) return undefined;
  const { cursor, lines } = screen;
  const asksBelow = !cursor.hidden && menu.every(({ row }) => row < cursor.row) && lines[cursor.row];
  return asksBelow ? undefined : menu;
}

/** Such a program takes Esc as "stop", and may take Ctrl-C as "quit". */
function isInteractiveUi(signals: Signals): boolean {
  return sendsReports(signals) && signals.screen?.bracketedPaste === true;
}
