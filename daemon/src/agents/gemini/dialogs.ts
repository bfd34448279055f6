import { AgentdError, type WaitingFor } from "@agentd/protocol";
import type { KeyStep, Screen } from "../../runner/link.ts";
import type { Decision } from "../behaviour.ts";
import {
  type Asked,
  type Box,
  chooseInMenu,
  isSameRequest,
  readBox,
  review,
  reviewKeys,
  summarize,
} from "../common/boxed-dialog.ts";
import { submitOnceEchoed } from "../common/busy-ui.ts";
import { keys } from "../common/keys.ts";
import { type Menu, optionNamed, pressNumber } from "../common/menu.ts";
import { shows } from "../common/screen.ts";
import type { Signals } from "../signals.ts";

const formTitle = "Answer Questions";
const ownAnswer = /^(Enter a custom value|All of the above|Done)$/;
const loginTitles = /How would you like to authenticate|Enter Gemini API Key|Waiting for auth|authorization code/i;

export function readDialog(screen: Screen | undefined): { box: Box; asked: Asked } | undefined {
  const box = readBox(screen);
  const asked = box && !shows(screen, "Gemini CLI is restarting", 1) && askedIn(box);
  return asked ? { box, asked } : undefined;
}

function askedIn(box: Box): Asked | undefined {
  const { paragraphs, menu } = box;
  const [heading = ""] = paragraphs;
  if (heading === formTitle) return questionIn(box);
  if (heading.startsWith("Do you trust")) return { kind: "trust", summary: heading };
  if (menu.some(({ label }) => label === "Allow once")) return permissionIn(box);
  const login = paragraphs.slice(0, 2).find((text) => loginTitles.test(text));
  if (login) return { kind: "auth", summary: login };
  if (!menu.some(({ selected }) => selected)) return undefined;
  const question = paragraphs.findLast((text) => text.endsWith("?")) ?? heading;
  return { kind: "question", summary: summarize(question), options: menu.map(({ label }) => label) };
}

function permissionIn({ paragraphs, quoted, menu }: Box): Asked {
  const [, tool = "", place] = /^(?:\? )?(.*?)(?: (\d+ of \d+))?$/.exec(paragraphs[0] ?? "") ?? [];
  // The heading cuts a long command short.
  const isCommand = quoted !== "" && paragraphs.some((text) => text.includes("Allow execution of"));
  const summary = summarize(isCommand ? `Shell: ${quoted}` : tool.replace(" ", ": "), place);
  return { kind: "permission", summary, canAlways: menu.some(({ label }) => label.includes("this session")) };
}

function questionIn({ paragraphs, menu }: Box): Asked {
  if (isReview(paragraphs)) return review;
  const question = paragraphs.slice(1).find((text) => !text.startsWith("← ")) ?? formTitle;
  const options = choicesIn(menu).map(({ label }) => label);
  return { kind: "question", summary: summarize(question), options: options.length > 0 ? options : undefined };
}

function isReview(paragraphs: string[]): boolean {
  return paragraphs.includes("Review your answers:");
}

function choicesIn(menu: Menu): Menu {
  const plain = menu.map((option) => ({ ...option, label: option.label.replace(/^\[.\] /, "") }));
  return plain.filter(({ label }) => !ownAnswer.test(label));
}

export function answerKeys(decision: Decision, request: WaitingFor, { screen }: Signals): KeyStep[] | undefined {
  const dialog = readDialog(screen);
  if (!dialog || !isSameRequest(dialog.asked, request)) return undefined;
  const { box } = dialog;
  if (box.paragraphs[0] === formTitle) return formKeys(decision, box);
  // By name, because the labels hold the names of folders, which can be any word.
  const trust = box.menu.find(({ label }) => label.startsWith("Trust folder"));
  if (trust && decision.type === "approve") return pressNumber(trust, box.menu);
  if (box.menu.length === 0) throw new AgentdError("UNSUPPORTED", "Gemini wants a login. Attach to give it one.");
  return decision.type === "deny" && !trust ? [keys.escape] : chooseInMenu(decision, box.menu);
}

function formKeys(decision: Decision, { paragraphs, menu, footer }: Box): KeyStep[] {
  if (decision.type === "deny") return [keys.escape];
  if (isReview(paragraphs)) return reviewKeys(decision);
  if (decision.type === "approve") return chooseInMenu(decision, choicesIn(menu));

  const leave = menu.some(({ label }) => /^\[.\] /.test(label)) ? [{ pauseMs: 100 }, "\t"] : [];
  const chosen = optionNamed(decision.text, choicesIn(menu));
  const isTyping = footer.includes("Enter to submit");
  if (chosen) return isTyping ? [keys.up] : [...pressNumber(chosen, menu), ...leave];
  if (isTyping) return [keys.ctrlU, ...submitOnceEchoed(decision.text), ...leave];
  const own = menu.find(({ label }) => label.endsWith("Enter a custom value"));
  return own ? pressNumber(own, menu) : [keys.down];
}
