import type { Retrying } from "@agentd/protocol";
import { readReports } from "../common/reports.ts";
import { shows } from "../common/screen.ts";
import { causeOfStatus, resetTime, statusIn } from "../refusals.ts";
import type { Reading, Signals } from "../signals.ts";
import { object, parseJson, prose, text } from "../transcripts/json.ts";
import { readPermission, readQuestion } from "./dialogs.ts";
import { inputBox, isPlaceholder } from "./input.ts";
import { factOf, stateReport } from "./reports.ts";
import { openRequest } from "./requests.ts";

/** The plugin's reports tell the activity. The screen tells which question of a form is up. */
export function readState(signals: Signals): Reading | undefined {
  const { screen, previous } = signals;
  const report = stateReport(signals);
  const reading = readReports({ ...signals, report, partReports: {} });
  if (!report || !reading) return readScreen(signals);
  if (reading.activity === "idle") {
    // The plugin is loaded before the input box takes keys.
    const isOpening = !previous || previous.activity === "starting";
    const activity = isOpening && !inputBox(screen) ? "starting" : "idle";
    const refused = { cause: causeOfStatus(Number(factOf(signals, "status")?.message)) };
    return { ...reading, activity, refusal: refusalOf(signals), refused };
  }
  if (reading.activity === "working") return { ...reading, retrying: retryingOf(signals) };
  if (reading.waitingFor?.kind === "permission") {
    const request = openRequest(signals);
    const alwaysGrants = screen?.mouse ? request?.alwaysGrants : undefined;
    const canAlways = request && alwaysGrants !== undefined;
    return { ...reading, waitingFor: { ...reading.waitingFor, canAlways, alwaysGrants } };
  }
  if (reading.waitingFor?.kind !== "question" || report.message) return reading;
  const asked = screen && screen.at >= report.at ? readQuestion(screen)?.asked : undefined;
  return { ...reading, waitingFor: asked ?? previous?.waitingFor ?? reading.waitingFor };
}

function retryingOf(signals: Signals): Retrying | undefined {
  const { attempt, message, next } = object(parseJson(factOf(signals, "retry")?.message));
  if (typeof attempt !== "number") return undefined;
  return { status: statusIn(prose(message)), attempt, nextAt: resetTime(Number(next) / 1000) };
}

function refusalOf(signals: Signals): Reading["refusal"] {
  const refusal = factOf(signals, "refusal");
  if (!refusal) return undefined;
  // It keeps a plugin's own words for its log.
  const reason = `OpenCode turned the prompt down, as it does when a plugin blocks one. It says: ${refusal.message}`;
  return { reason, at: refusal.at };
}

/** For a launch that loads no plugins, such as one with `--pure`. */
function readScreen({ screen, quiet, previous, notes }: Signals): Reading | undefined {
  const source = "screen";
  const asked = screen && (readPermission(screen) ?? readQuestion(screen)?.asked);
  if (asked) return { activity: "waiting", source, waitingFor: asked };
  if (shows(screen, ["esc interrupt", "esc again to interrupt"], 2)) return { activity: "working", source };
  const box = inputBox(screen);
  // Until its copy is made, a fork shows the box of a blank conversation.
  const isForking = notes.forks && (!previous || previous.activity === "starting") && box?.lines.some(isPlaceholder);
  if (quiet && box && !isForking) return { activity: "idle", source };
  return previous ? undefined : { activity: "starting", source };
}

/** The model of the latest prompt, or one that was chosen since and stands below the input box. */
export function currentModel(signals: Signals): string | undefined {
  const { id, label } = object(parseJson(factOf(signals, "model")?.message));
  const footer = `${signals.screen?.lines.findLast((line) => line.includes("┃"))} `;
  return label === undefined || footer.includes(` · ${label} `) ? text(id) : undefined;
}
