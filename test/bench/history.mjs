// Measures indexing, listing and searching a large made-up history with the built product.
// Usage: node test/bench/history.mjs [CONVERSATIONS] [MEGABYTES]
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { writeCorpus } from "./history-corpus.mjs";

const agentctl = fileURLToPath(new URL("../../dist/agentctl.cjs", import.meta.url));
const stores = [".claude", ".codex", ".gemini", ".copilot"];

/** Times are medians in milliseconds, taken in turns with what they are compared to. Needs Linux, for /proc. */
export async function measureHistory({ conversations = 10_000, megabytes = 2048, projects = 100, rounds = 11 } = {}) {
  const [large, small] = [new Home(), new Home()];
  try {
    const { bytes, words } = writeCorpus(large.path, { conversations, megabytes, projects });
    writeCorpus(small.path, { conversations: 10, megabytes: 1, projects });
    const indexing = await large.index();
    await small.index();
    const list = compare(rounds, { large: () => large.ctl("list"), small: () => small.ctl("list") });
    const search = {};
    for (const [name, word] of Object.entries(words)) {
      const grep = () => spawnSync("grep", ["-rl", word, ...stores], { cwd: large.path, maxBuffer: 2 ** 30 });
      search[name] = compare(rounds, { agentctl: () => large.ctl("search", word), grep });
    }
    const daemonMegabytes = memoryOf(large.daemon(), "VmRSS");
    large.ctl("daemon", "stop");
    const restart = await large.index();
    const sizeOf = (suffix) => statSync(join(large.state, `db/history-index.db${suffix}`)).size;
    const indexBytes = sizeOf("") + sizeOf("-wal");
    return { conversations, bytes, indexBytes, indexing, restart, daemonMegabytes, list, search };
  } finally {
    for (const home of [large, small]) home.remove();
  }
}

class Home {
  path = mkdtempSync(join(tmpdir(), "agentd-bench-"));
  state = join(this.path, "state");
  env = { HOME: this.path, AGENTD_HOME: this.state, AGENTD_KEYRING: "off", PATH: join(this.path, "bin") };

  ctl(...args) {
    return execFileSync(process.execPath, [agentctl, ...args], { env: this.env, encoding: "utf8", maxBuffer: 2 ** 30 });
  }

  daemon() {
    return JSON.parse(this.ctl("daemon", "status", "--json")).pid;
  }

  /** Starts the daemon and watches its indexer, which ends by itself some time after its work. */
  async index() {
    const start = performance.now();
    this.ctl("daemon", "start");
    const daemon = this.daemon();
    const result = { seconds: 0, cpuSeconds: 0, peakMegabytes: 0, megabytesRead: 0 };
    for (let indexer = childOf(daemon); indexer; indexer = childOf(daemon)) {
      try {
        const cpuSeconds = cpuOf(indexer);
        if (cpuSeconds > result.cpuSeconds + 0.05) result.seconds = (performance.now() - start) / 1000;
        const megabytesRead = Number(/rchar: (\d+)/.exec(proc(indexer, "io"))[1]) / 2 ** 20;
        Object.assign(result, { cpuSeconds, megabytesRead, peakMegabytes: memoryOf(indexer, "VmHWM") });
      } catch {
        // It has just ended.
      }
      await delay(250);
    }
    return { ...result, daemonCpuSeconds: cpuOf(daemon), daemonPeakMegabytes: memoryOf(daemon, "VmHWM") };
  }

  remove() {
    spawnSync(process.execPath, [agentctl, "daemon", "stop"], { env: this.env });
    rmSync(this.path, { recursive: true, force: true });
  }
}

function compare(rounds, contenders) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) {
      const start = performance.now();
      run();
      times[name].push(performance.now() - start);
    }
  }
  const median = (values) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]);
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

const proc = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
const statOf = (pid) => proc(pid, "stat").split(") ")[1].split(" ").map(Number);
const cpuOf = (pid) => (statOf(pid)[11] + statOf(pid)[12]) / 100;
const memoryOf = (pid, field) => Math.round(new RegExp(`${field}:\\s+(\\d+)`).exec(proc(pid, "status"))[1] / 1024);

function childOf(parent) {
  return readdirSync("/proc").find((pid) => {
    try {
      return /^\d+$/.test(pid) && statOf(pid)[1] === parent;
    } catch {
      return false;
    }
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [conversations, megabytes] = process.argv.slice(2).map(Number);
  console.log(JSON.stringify(await measureHistory({ conversations, megabytes }), null, 2));
}
