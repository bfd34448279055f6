// Measures the installed build beside its peers, and prints the table of docs/performance.md. Needs Linux and tmux.
// Usage: npm run bench [-- PART…]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { chunks, prompts, toolOutput } from "./acp.mjs";
import { checkpoints } from "./checkpoints.mjs";
import { firstStart, history } from "./history.mjs";
import { install, Lab } from "./lab.mjs";
import { responsiveness } from "./responsiveness.mjs";
import { floods, latencies } from "./terminal.mjs";
import { manyThreads, replays, starts } from "./threads.mjs";

const parts = {
  floods,
  latencies,
  starts,
  prompts,
  chunks,
  toolOutput,
  replays,
  manyThreads,
  checkpoints,
  firstStart,
  history,
  responsiveness,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
const unknown = chosen.find((name) => !(name in parts));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are: ${Object.keys(parts).join(", ")}.`);
  process.exit(2);
}

const tmux = execFileSync("tmux", ["-V"], { encoding: "utf8" }).trim();
console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}, ${tmux}\n`,
);
console.log("| Work | agentd: median (p99) | Peer | Ratio | Target |\n|---|---|---|---|---|");

const prefix = mkdtempSync("/tmp/agentd-bench-install-");
try {
  const installed = install(prefix);
  for (const name of chosen) {
    const lab = new Lab(installed);
    try {
      for await (const row of await parts[name](lab, installed)) print(row);
    } finally {
      await lab.close();
    }
  }
} finally {
  rmSync(prefix, { recursive: true, force: true });
}

function print({ work, agentd, peer = "", ratio = "", target, holds }) {
  const verdict = target ? `${target} ${holds ? "✓" : "**missed**"}` : "";
  console.log(`| ${[work, agentd, peer, ratio, verdict].join(" | ")} |`);
}
