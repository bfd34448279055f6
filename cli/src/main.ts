import { commandGroups } from "./commands/index.ts";
import { runCommandLine } from "./frame/run.ts";

runCommandLine(commandGroups, process.argv.slice(2)).then(exitOnceFlushed);

/** Pipes are written asynchronously on macOS, and a stream that is still open must not keep us alive. */
function exitOnceFlushed(code: number): void {
  process.stdout.write("", () => process.exit(code));
}
