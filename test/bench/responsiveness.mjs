// How long `daemon/status` takes while the daemon has other work.
import { fork } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { streamToSubscribers } from "./acp.mjs";
import { files, largeRepository, untilRecorded } from "./checkpoints.mjs";
import { indexed } from "./history.mjs";
import { writeCorpus } from "./history-corpus.mjs";
import { root } from "./lab.mjs";
import { figure, scale, summarize } from "./measure.mjs";
import { flooder, floodFile } from "./terminal.mjs";

const target = 20;
const [floodMegabytes, chunks, starts, conversations] = [50, 200_000, 30, 1000].map((size) => Math.round(size * scale));

export async function responsiveness(lab, installed) {
  const repeat = async (times, work) => {
    for (let round = 0; round < times; round++) await work(round);
  };
  await lab.request("daemon/status");
  const { median: quiet } = await during(lab, installed, () => delay(5000));
  const rows = [];
  const measure = async (load, work) => {
    const { median, p99 } = await during(lab, installed, work);
    rows.push({
      work: `\`daemon/status\` during ${load}`,
      agentd: `${figure(median)} ms (${figure(p99)})`,
      peer: `when quiet ${figure(quiet)} ms`,
      ratio: `p99 ${figure(p99 / quiet)}× that`,
      target: `≤ ${target}`,
      holds: p99 / quiet <= target,
    });
  };

  const pane = await flooder(lab, "agentd", floodFile(lab, floodMegabytes), true);
  await measure(`attached floods of ${floodMegabytes} MB`, () => repeat(4, pane.flood));
  await pane.close();
  await measure(`${figure(chunks)} ACP chunks to 10 subscribers`, () => streamToSubscribers(lab, chunks, 10));
  let keys;
  await measure(`the start of ${starts} threads at once`, async () => {
    keys = await Promise.all(Array.from({ length: starts }, () => lab.startThread({ agent: "sh", prompt: "cat" })));
  });
  await measure("the deletion of those", () =>
    Promise.all(keys.map((thread) => lab.request("thread/delete", { thread, force: true }))),
  );

  const { cwd, fileAt } = await largeRepository(lab);
  await measure(`checkpoints and diffs of ${figure(files)} files`, async () => {
    const thread = await lab.startThread({ agent: "instant", transport: "acp", cwd });
    await untilRecorded(lab, thread);
    await repeat(5, async (round) => {
      appendFileSync(fileAt(round), "More\n");
      await lab.run([...lab.agentctl, "send", thread, "hello", "--wait"]);
      await lab.request("changes/list", { thread });
    });
  });

  const { threads, more = 0 } = await lab.request("thread/list", { scope: "all", limit: 1 });
  const { words } = writeCorpus(lab.dir, { conversations, megabytes: conversations / 5 });
  await measure(`the indexing of ${figure(conversations)} conversations`, () =>
    indexed(lab, conversations, threads.length + more),
  );
  await measure("searches for a common word", () =>
    repeat(30, () => lab.request("history/search", { query: words.common })),
  );
  await measure("sums of their usage", () =>
    repeat(30, (round) => lab.request("usage/list", { by: ["day", "project"][round % 2] })),
  );
  return rows;
}

/** From a process of its own, which has nothing else to do. */
async function during(lab, installed, work) {
  const asker = fork(join(root, "test/bench/status-asker.mjs"), [installed], { env: lab.env });
  await once(asker, "message");
  await work();
  asker.send("stop");
  const [samples] = await once(asker, "message");
  asker.kill();
  return summarize(samples);
}
