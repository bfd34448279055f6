import { defineCommand } from "../frame/command.ts";
import { table } from "../render/table.ts";
import { age } from "../render/time.ts";
import { homePath } from "../render/words.ts";

export const projects = defineCommand({
  name: "projects",
  summary: "List the directories that have threads, the latest first",
  params: {},
  examples: [["agentctl projects", "See where you have worked with agents"]],
  async run(_, cli) {
    const { projects } = await cli.request("project/list", {});
    if (projects.length === 0 && !cli.json) return cli.note('No projects yet. "agentctl new" starts a thread.');
    const rows = projects.map(({ threadCount, liveCount, lastActivityAt, path }) => [
      String(threadCount),
      String(liveCount),
      age(lastActivityAt),
      homePath(path),
    ]);
    cli.print(projects, () => table(["THREADS", "LIVE", "ACTIVE", "PROJECT"], rows));
  },
});
