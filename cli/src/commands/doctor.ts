import type { Finding } from "@agentd/protocol";
import { defineCommand } from "../frame/command.ts";
import { oneLine } from "../render/safe.ts";
import { withSpinner } from "../render/spinner.ts";
import { style } from "../render/style.ts";
import { alignColumns } from "../render/table.ts";

export const doctor = defineCommand({
  name: "doctor",
  summary: "Check the installation and each agent, and say how to fix what is wrong",
  details: "It exits 1 if a check fails. Warnings do not count.",
  params: {},
  examples: [["agentctl doctor", "Find out why something does not work"]],
  async run(_, cli) {
    const { examine } = await import("../doctor/examine.ts");
    const findings = await withSpinner("Checking", examine(cli));
    cli.print(findings, () => alignColumns(findings.flatMap(rowsOf)).join("\n"));
    if (findings.some(({ status }) => status === "fail")) cli.exitCode = 1;
  },
});

function rowsOf({ check, status, message, fix }: Finding): string[][] {
  const mark = { ok: style.green("✓"), info: style.dim("·"), warn: style.yellow("!"), fail: style.red("✗") }[status];
  const row = [`${mark} ${oneLine(check)}`, oneLine(message)];
  return fix ? [row, ["", style.dim(`→ ${oneLine(fix)}`)]] : [row];
}
