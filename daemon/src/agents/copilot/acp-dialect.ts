import type { AcpDialect } from "../acp/dialect.ts";
import { lastRecordWith } from "../common/last-record.ts";
import { object, text } from "../transcripts/json.ts";
import { eventsFile } from "./sessions.ts";

const placingEvents = ["session.start", "session.resume", "session.context_changed"];

export const acpDialect: AcpDialect = {
  // Each command begins in the session's directory, which `/cwd` changes.
  async detail(standard, { id }, { nativeId, env }) {
    if (standard.command === undefined || nativeId === undefined) return standard;
    const file = eventsFile(nativeId, env);
    const isCaughtUp = (await lastRecordWith(file, `"toolCallId":${JSON.stringify(id)}`)).type !== undefined;
    const { type, data } = await lastRecordWith(file, ...placingEvents.map((name) => `"type":"${name}"`));
    const cwd = text(object(object(data).context ?? data).cwd);
    return isCaughtUp && placingEvents.includes(String(type)) && cwd
      ? { ...standard, cwd }
      : { ...standard, unknown: "Copilot's record does not say in which directory this would run." };
  },
  // Its record tells of the move only after the turn has ended.
  movedBy: (prompt, reply) =>
    /^\s*\/(cwd|cd)\s/i.test(prompt) ? /^Changed working directory to: (\/.*)$/.exec(reply())?.[1] : undefined,
};
