import type { Screen } from "../../runner/link.ts";
import { readReports } from "../common/reports.ts";
import { shows } from "../common/screen.ts";
import type { Reading, Signals } from "../signals.ts";
import { readPermission, readQuestion } from "./dialogs.ts";

/** The plugin's reports tell the activity. The screen tells which question of a form is up. */
export function readState(signals: Signals): Reading | undefined {
  const { report, screen, previous } = signals;
  const reading = readReports(signals);
  if (!report || !reading) return readScreen(signals);
  // The plugin is loaded before the input box takes keys.
  const isOpening = !previous || previous.activity === "starting";
  if (reading.activity === "idle" && isOpening && !inputLines(screen)) return { ...reading, activity: "starting" };
  if (reading.waitingFor?.kind !== "question" || report.message) return reading;
  const asked = screen && screen.at >= report.at ? readQuestion(screen)?.asked : undefined;
  return { ...reading, waitingFor: asked ?? previous?.waitingFor ?? reading.waitingFor };
}

export function identify({ partReports }: Signals): string | undefined {
  return partReports.conversation?.message;
}

/** Only the empty input box is sure to take a prompt as one: shell mode would run it. */
export function hasDraft({ screen, draftLength }: Signals): boolean {
  const lines = inputLines(screen);
  if (!lines) return draftLength > 0;
  return lines.at(-1) === "Shell" || lines.slice(0, -1).some((line) => line !== "" && !line.startsWith("Ask anything"));
}

/** For a launch that loads no plugins, such as one with `--pure`. */
function readScreen({ screen, quiet, previous }: Signals): Reading | undefined {
  const source = "screen";
  const asked = screen && (readPermission(screen) ?? readQuestion(screen)?.asked);
  if (asked) return { activity: "waiting", source, waitingFor: asked };
  if (shows(screen, ["esc interrupt", "esc again to interrupt"], 2)) return { activity: "working", source };
  if (quiet && inputLines(screen)) return { activity: "idle", source };
  return previous ? undefined : { activity: "starting", source };
}

/** The input box, whose last line names the agent and the model. A sidebar may stand to its right. */
function inputLines(screen: Screen | undefined): string[] | undefined {
  const lines = screen?.lines ?? [];
  const bottom = lines.findLastIndex((line) => /^ *╹/.test(line));
  const [, margin, edge] = /^( *)(╹▀*)/.exec(lines[bottom] ?? "") ?? [];
  if (margin === undefined || edge === undefined) return undefined;
  const top = lines.slice(0, bottom).findLastIndex((line) => line[margin.length] !== "┃");
  const end = edge.length > 1 ? margin.length + edge.length : undefined;
  return lines.slice(top + 1, bottom).map((line) => line.slice(margin.length + 1, end).trim());
}
