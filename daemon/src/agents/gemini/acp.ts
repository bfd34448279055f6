import type { AcpBehaviour } from "../../acp/behaviour.ts";
import { spokenText } from "../../acp/content.ts";
import { mergeArguments } from "../common/arguments.ts";

export const acp: AcpBehaviour = {
  launch: ({ definition, args, yolo, model }) => ({
    file: definition.executable ?? "gemini",
    args: mergeArguments(args, [
      { names: ["--acp"], on: true },
      { names: ["--model", "-m"], value: model },
      // It refuses the mode in a folder that it does not trust.
      { names: ["--skip-trust"], on: yolo },
    ]),
    mode: yolo ? "yolo" : undefined,
    carriesModel: true,
  }),
  asideIn(update) {
    const mode = spokenText(update)?.match(/^\[MODE_UPDATE\] (\S+)$/)?.[1];
    return mode === undefined ? undefined : { mode };
  },
  forgetsUnfinishedTurns: true,
};
