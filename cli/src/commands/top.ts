import { defineCommand } from "../frame/command.ts";
import { usageError } from "../frame/usage.ts";

export const top = defineCommand({
  name: "top",
  summary: "Watch and drive all threads on one live screen",
  details: "One key each attaches, approves, denies, sends, archives and starts a thread; ? lists them.",
  params: {},
  examples: [["agentctl top", "Keep it open beside your editor"]],
  async run(_, cli) {
    if (!cli.interactive) throw usageError('top needs a terminal. In a script, use "list --json" or "events --json".');
    const { runTop } = await import("../top/top.ts");
    await runTop(cli);
  },
});
