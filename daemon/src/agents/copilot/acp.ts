import type { AcpBehaviour } from "../../acp/behaviour.ts";
import { mergeArguments } from "../common/arguments.ts";

export const acp: AcpBehaviour = {
  launch: ({ definition, args, yolo, model, profile }) => ({
    file: definition.executable ?? "copilot",
    args: mergeArguments(args, [
      { names: ["--acp"], on: true },
      { names: ["--model"], value: model },
      { names: ["--agent"], value: profile },
      { names: ["--yolo"], on: yolo },
    ]),
    carriesModel: true,
  }),
  errorInReply: (reply) => /^Error: (.+)$/s.exec(reply.trim())?.[1],
};
