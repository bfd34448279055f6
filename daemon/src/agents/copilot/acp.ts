import type { AcpBehaviour } from "../../acp/behaviour.ts";
import { spokenText } from "../../acp/content.ts";
import { mergeArguments } from "../common/arguments.ts";

export const acp: AcpBehaviour = {
  launch: ({ definition, args, yolo, model, profile }) => ({
    file: definition.executable ?? "copilot",
    args: mergeArguments(args, [
      { names: ["--acp"], on: true },
      { names: ["--model"], value: model },
      { names: ["--yolo"], on: yolo },
    ]),
    // Over ACP it takes --agent and then ignores it.
    options: profile === undefined ? undefined : { agent: profile },
    carriesModel: true,
  }),
  // It has no notices, and says these as whole chunks of its reply.
  asideIn(update) {
    const notice = spokenText(update)?.match(/^Info: (.+Retrying\.\.\.)$/)?.[1];
    return notice === undefined ? undefined : { notice };
  },
  errorInLastChunk: (text) => text.match(/^Error: (.{1,4000})/s)?.[1],
};
