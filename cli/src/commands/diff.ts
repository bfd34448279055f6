import { paintPatch, readPatch, turnOption } from "../changes/patch.ts";
import { page } from "../changes/programs.ts";
import { argument, argumentList, defineCommand, flag, passthrough } from "../frame/command.ts";
import { text, threadRef } from "../frame/values.ts";
import { fileLines } from "../render/changes.ts";

const path = text("PATH", "files");

export const diff = defineCommand({
  name: "diff",
  summary: "Show what a thread, or one turn of it, changed in the files",
  details:
    "In a worktree that is everything since the merge base, committed or not. In a shared checkout it is the " +
    'thread\'s own turns. In a pipe it writes a patch that "git apply" takes.',
  params: {
    ref: argument(threadRef, "The thread"),
    paths: argumentList(path, "Only these files and folders", { required: false }),
    turn: turnOption("Only this turn"),
    stat: flag("List the files, with their counts of lines"),
    morePaths: passthrough(path, "More of them"),
  },
  examples: [
    ["agentctl diff .", "Read all that the thread changed"],
    ["agentctl diff . --turn 2 --stat", "See which files one turn touched"],
    ["agentctl diff claude:3f2a src | git apply", "Bring some of a worktree's changes here"],
  ],
  async run({ ref, turn, stat, ...input }, cli) {
    const paths = [...input.paths, ...input.morePaths];
    const query = { thread: (await cli.thread(ref)).key, turn, ...(paths.length > 0 && { paths, cwd: cli.cwd }) };
    const summary = await cli.request("changes/list", query);
    if (cli.json) return cli.print(summary, () => "");
    if (summary.files.length === 0) {
      cli.note(paths.length > 0 ? "No changes in those paths." : "No changes.");
    } else if (stat) {
      cli.write(fileLines(summary).join("\n"));
    } else {
      const patch = await readPatch(cli, query);
      if (process.stdout.isTTY) await page(`${paintPatch(patch).join("\n")}\n`);
      else process.stdout.write(patch);
      const unnamed = summary.files.filter(({ named }) => named === false).length;
      if (unnamed > 0) {
        cli.note(
          `The agent's record does not say who changed ${unnamed} of these files while it worked. --stat names them.`,
        );
      }
    }
    cli.warn(summary.warnings);
  },
});
