import type { WaitingFor } from "@agentd/protocol";
import type { KeyStep, Screen } from "../../runner/link.ts";
import type { Decision } from "../behaviour.ts";
import {
  type Asked,
  type Box,
  chooseInMenu,
  isSameRequest,
  paragraphsOf,
  readBox,
  summarize,
} from "../common/boxed-dialog.ts";
import { submitOnceEchoed } from "../common/busy-ui.ts";
import { keys } from "../common/keys.ts";
import { type Menu, moveOrConfirm, optionFor, optionNamed, readPlainMenu, requireOption } from "../common/menu.ts";
import { isRule, shows } from "../common/screen.ts";
import type { Signals } from "../signals.ts";

interface Dialog {
  asked: Asked;
  keysFor(decision: Exclude<Decision, { type: "deny" }>): KeyStep[];
}

const formTitle = "Copilot needs information.";
const ownAnswer = /^Other \(type your answer/;

export function readDialog(screen: Screen | undefined): Dialog | undefined {
  return screen && (readChoice(screen) ?? readForm(screen));
}

export function answerKeys(decision: Decision, request: WaitingFor, { screen }: Signals): KeyStep[] | undefined {
  const dialog = readDialog(screen);
  if (!dialog || !isSameRequest(dialog.asked, request)) return undefined;
  // The option that says "No" goes on to ask for a reason.
  return decision.type === "deny" ? [keys.escape] : dialog.keysFor(decision);
}

/** Permissions, trust and the like: a numbered menu in a box. */
function readChoice(screen: Screen): Dialog | undefined {
  const box = readBox(screen);
  if (!box?.menu.some(({ selected }) => selected)) return undefined;
  const place = screen.lines.map((line) => /^Permission request \((.*)\)/.exec(line)?.[1]).find(Boolean);
  return { asked: askedIn(box, place), keysFor: (decision) => chooseInMenu(decision, box.menu) };
}

function askedIn({ paragraphs, quoted, menu }: Box, place: string | undefined): Asked {
  const [heading = ""] = paragraphs;
  const question = paragraphs.at(-1) ?? heading;
  const canAlways = optionFor({ type: "approve", always: true }, menu) !== undefined;
  if (question.startsWith("Do you trust")) return { kind: "trust", summary: question, canAlways };
  if (question.endsWith("run this command?")) {
    return { kind: "permission", summary: summarize(`Shell: ${quoted}`, place), canAlways };
  }
  if (question.startsWith("Do you want")) {
    return { kind: "permission", summary: summarize(`${heading}: ${quoted || question}`, place), canAlways };
  }
  return { kind: "question", summary: summarize(heading), options: menu.map(({ label }) => label) };
}

/** A question from the model: a form, of which one field shows at a time. */
function readForm(screen: Screen): Dialog | undefined {
  const title = screen.lines.findLastIndex(
    (line, row) => line.trim() === formTitle && isRule(screen.lines[row - 1] ?? ""),
  );
  if (title < 0 || !shows(screen, "ctrl+d decline", 8)) return undefined;
  const below = screen.lines.slice(title + 1);
  const lines = below.slice(
    0,
    below.findIndex((line) => line.includes("ctrl+d decline")),
  );
  const isMultiple = shows(screen, "space toggle", 8);
  const menu = (readPlainMenu({ ...screen, lines: lines.some(isRule) ? [] : lines }) ?? []).map((option) => ({
    ...option,
    label: isMultiple ? option.label.slice(2) : option.label,
  }));

  // A form with several fields has a row of tabs between its message and the name of the field.
  const words = paragraphsOf(lines.slice(0, menu[0]?.row ?? lines.findIndex(isRule)));
  const field = shows(screen, ["tab next", "shift+tab prev"], 8) ? words.at(-1)?.replace(/:$/, "") : undefined;
  const [message = formTitle] = words;
  const options = menu.map(({ label }) => label).filter((label) => !ownAnswer.test(label));
  return {
    asked: { kind: "question", summary: summarize(message, field), options: options.length > 0 ? options : undefined },
    keysFor: (decision) => formKeys(decision, menu, isMultiple),
  };
}

function formKeys(decision: Decision, menu: Menu, isMultiple: boolean): KeyStep[] {
  const own = menu.find(({ label }) => ownAnswer.test(label));
  const chosen = decision.type === "answer" ? optionNamed(decision.text, menu) : requireOption(decision, menu);
  if (decision.type === "answer" && (!chosen || chosen === own)) {
    return own && !own.selected ? moveOrConfirm(own, menu) : [keys.ctrlU, ...submitOnceEchoed(decision.text)];
  }
  const option = chosen ?? requireOption(decision, menu);
  return isMultiple && option.selected ? [" ", { pauseMs: 100 }, keys.enter] : moveOrConfirm(option, menu);
}
