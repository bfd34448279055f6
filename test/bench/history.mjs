// Indexing, searching and listing a made-up history of 10,000 conversations and 2 GB.
import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { buildRelease, firstRelease } from "../support/release.mjs";
import { writeCorpus } from "./history-corpus.mjs";
import { Lab, root } from "./lab.mjs";
import { bounded, compared, cpuMs, figure, interleave, parentOf, scale, summarize, timed } from "./measure.mjs";

const stores = [".claude", ".codex", ".gemini", ".copilot"];
const MB = 2 ** 20;
/** On a larger history the peers take up to a minute a round, and the first release's index is as large as the history. */
const isLarger = scale > 1;

export async function* history(lab, installed) {
  const conversations = Math.round(10_000 * scale);
  const { bytes, words, latest } = writeCorpus(lab.dir, { conversations, megabytes: 2048 * scale });
  const corpus = { conversations, megabytes: bytes / MB, words, latest };
  for (const part of [indexing, restart, appends, searches, usage]) yield* await part(lab, corpus);
  for (const part of [listing, exporting]) {
    const other = new Lab(installed);
    yield* await part(lab, other, corpus).finally(() => other.close());
  }
  yield await deleting(lab, corpus);
}

/** Alone on the machine, with a new state folder each time. */
export async function firstStart(lab, installed) {
  const corpus = writeCorpus(lab.dir, { conversations: Math.round(10_000 * scale), megabytes: 2048 * scale });
  const samples = [];
  for (let round = 0; round < 3; round++) {
    const fresh = new Lab(installed);
    fresh.env.HOME = lab.dir;
    samples.push(await firstSearchable(fresh, corpus).finally(() => fresh.close()));
  }
  const work = `From the first start until the latest ${corpus.latest.length} are searchable: the slowest of 3`;
  return [bounded(work, Math.max(...samples) / 1000, " s", 5)];
}

/** The two index at the same time, each on a core, so that whatever else the machine does slows both alike. */
async function indexing(lab, corpus) {
  const { conversations, megabytes } = corpus;
  const release = isLarger ? undefined : new Lab(dirname(buildRelease(join(lab.dir, "release"))));
  if (release) release.env.HOME = lab.dir;
  const work = [index(lab, corpus), release && index(release, corpus)];
  const [ours, peer] = await Promise.all(work).finally(() => release?.close());
  const beside = (work, name, unit, atMost) => ({
    work,
    agentd: `${figure(ours[name])}${unit}`,
    ...(peer && {
      peer: `${firstRelease} ${figure(peer[name])}${unit}`,
      ratio: `${figure(ours[name] / peer[name])}× as much`,
      target: atMost && `≤ ${atMost}`,
      holds: ours[name] / peer[name] <= atMost,
    }),
  });
  return [
    beside(`Index ${figure(conversations)} conversations of ${figure(megabytes)} MB in all`, "seconds", " s", 0.5),
    beside("The indexer's CPU time", "cpuSeconds", " s"),
    beside("The index on disk", "size", " MB", 0.6),
    bounded("The indexer's peak memory", ours.memory, " MB", 250),
  ];
}

async function index(lab, { conversations }) {
  const ms = await timed(() => indexed(lab, conversations));
  const indexer = await indexerOf(lab);
  const sizeOf = (suffix) => statSync(join(lab.env.AGENTD_HOME, `db/history-index.db${suffix}`)).size;
  return {
    seconds: ms / 1000,
    cpuSeconds: cpuMs(indexer) / 1000,
    memory: peakMegabytes(indexer),
    size: (sizeOf("") + sizeOf("-wal")) / MB,
  };
}

function firstSearchable(lab, { words, latest }) {
  return timed(async () => {
    const client = await lab.connect();
    for (const end = Date.now() + 60_000; Date.now() < end; await delay(100)) {
      const { hits } = await client.insist("history/search", { query: words.recent, limit: latest.length });
      if (latest.every((id) => hits.some(({ thread }) => thread.nativeId === id))) return;
    }
    throw new Error("The latest conversations were not searchable within a minute.");
  });
}

/** The kernel counts the indexer's own code and index too, so the bound is a share of the transcripts and not 0. */
async function restart(lab, { conversations, megabytes }) {
  await lab.run([...lab.agentctl, "daemon", "restart"]);
  await indexed(lab, conversations);
  const indexer = await indexerOf(lab);
  const read = await whenQuiet(indexer);
  return [bounded("Read by the indexer after a restart", read / MB, " MB", Math.ceil(5 + megabytes / 20))];
}

async function appends(lab) {
  const folder = join(lab.dir, ".claude/projects");
  const name = readdirSync(folder, { recursive: true }).find((name) => name.endsWith(".jsonl"));
  const append = (record) => appendFileSync(join(folder, name), `${JSON.stringify(record)}\n`);
  const thread = `claude:${basename(name, ".jsonl")}`;
  const say = async (text) => {
    append({ type: "assistant", uuid: text, timestamp: new Date().toISOString(), message: { content: text } });
    const { items } = await lab.request("conversation/read", { thread, limit: 1 });
    if (items[0]?.text !== text) throw new Error(`"${text}" did not reach ${thread}.`);
  };
  for (let n = 0; n < 20; n++) append({ type: "api-request-blob", message: "x".repeat(MB) });
  await say("Padded");
  const indexer = await indexerOf(lab);
  const samples = [];
  for (let n = 0; n < 5; n++) {
    const before = await whenQuiet(indexer);
    await say(`Message ${n}`);
    samples.push((await whenQuiet(indexer)) - before);
  }
  return [bounded("Read after a line is added to a 20 MB transcript", summarize(samples).median / 1024, " kB", 100)];
}

async function searches(lab, { words }) {
  const grep = execFileSync("which", ["grep"], { encoding: "utf8" }).trim();
  const kinds = { "in one conversation": words.rare, "in nearly every message": words.common };
  const rows = [];
  for (const [kind, word] of Object.entries(kinds)) {
    const { ours, peer } = await interleave(isLarger ? 3 : 11, {
      ours: () => timedFinding(lab, [...lab.agentctl, "search", word], word),
      peer: () => timedFinding(lab, [grep, "-rl", word, ...stores], ".jsonl"),
    });
    rows.push(compared(`\`search\` for a word ${kind}`, ours, "`grep -rl`", peer, { atLeast: 5 }));
  }
  return rows;
}

async function usage(lab) {
  const ccusage = join(root, "test/agents/node_modules/.bin/ccusage");
  const { ours, peer } = await interleave(isLarger ? 3 : 5, {
    ours: () => timedFinding(lab, [...lab.agentctl, "usage", "--by", "day", "--json"], "cacheRead"),
    peer: () => timedFinding(lab, [ccusage, "daily", "--offline", "--json"], "cacheReadTokens"),
  });
  return [compared("`usage --by day`", ours, "`ccusage daily`", peer, { atLeast: 5 })];
}

async function listing(large, small, { conversations }) {
  writeCorpus(small.dir, { conversations: 10, megabytes: 1 });
  await indexed(small, 10);
  const list = (lab) => () => timedFinding(lab, [...lab.agentctl, "list"], "stopped");
  const { many, few } = await interleave(31, { many: list(large), few: list(small) });
  return [compared(`\`list\` with ${figure(conversations)} threads`, many, "with 10", few, { atMost: 1.5 })];
}

async function exporting(_, lab) {
  const { latest, bytes } = writeCorpus(lab.dir, { conversations: 1, megabytes: 200, isEven: true });
  await indexed(lab, 1);
  const indexer = peakMegabytes(await indexerOf(lab));
  const [note, output] = [join(lab.dir, "note.cjs"), join(lab.dir, "export.md")];
  writeFileSync(
    note,
    'process.on("exit", () => console.log(require("fs").readFileSync("/proc/self/status", "utf8")));',
  );
  const [node, agentctl] = lab.agentctl;
  const status = await lab.run([node, "-r", note, agentctl, "export", `claude:${latest[0]}`, "--output", output]);
  if (statSync(output).size < bytes / 4) throw new Error("The export is too short.");
  const work = `Peak memory for \`export\` of a ${figure(bytes / MB)} MB transcript`;
  return [
    bounded(`${work}: \`agentctl\``, Number(/^VmHWM:\s+(\d+)/m.exec(status)[1]) / 1024, " MB", 250),
    bounded("The same: the daemon", peakMegabytes(await daemonOf(lab)), " MB", 250),
    bounded("The same: the indexer", indexer, " MB", 250),
  ];
}

async function deleting(lab, { words }) {
  const { hits } = await lab.request("history/search", { query: words.medium, limit: 5 });
  const samples = [];
  for (const { thread } of hits) samples.push(await timed(() => lab.run([...lab.agentctl, "delete", thread.key])));
  return bounded("`delete`, with the rewriting of a shard", summarize(samples).median, " ms");
}

/** A command that finds nothing must not pass for a fast one. */
function timedFinding(lab, command, expected) {
  return timed(async () => {
    if (!(await lab.run(command)).includes(expected)) throw new Error(`${command.join(" ")} printed no "${expected}".`);
  });
}

/** Resolves once every conversation has been read and is a thread. */
export async function indexed(lab, conversations, otherThreads = 0) {
  for (; ; await delay(250)) {
    const { done, total, problems } = (await lab.request("history/status", {})).progress;
    if (problems.length > 0) throw new Error(problems.join("\n"));
    if (done < conversations || done < total) continue;
    const { threads, more } = await lab.request("thread/list", { scope: "all", limit: 1 });
    if (threads.length + more === conversations + otherThreads) return;
  }
}

async function daemonOf(lab) {
  return JSON.parse(await lab.run([...lab.agentctl, "daemon", "status", "--json"])).pid;
}

/** It stays for a while after its work. */
async function indexerOf(lab) {
  const daemon = await daemonOf(lab);
  const isChild = (pid) => {
    try {
      return parentOf(pid) === daemon && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("history-worker");
    } catch {
      return false;
    }
  };
  const indexer = readdirSync("/proc").find((name) => /^\d+$/.test(name) && isChild(name));
  if (!indexer) throw new Error("The indexer is not running.");
  return indexer;
}

/** How many bytes a process has read, once that has stood still for a second. */
async function whenQuiet(pid) {
  for (let before; ; await delay(1000)) {
    const read = field(pid, "io", "rchar");
    if (read === before) return read;
    before = read;
  }
}

function peakMegabytes(pid) {
  return field(pid, "status", "VmHWM") / 1024;
}

function field(pid, file, name) {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))[1]);
}
