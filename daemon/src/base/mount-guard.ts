// A call on a dead mount never returns, and keeps its thread of the pool for good.

import { access, statfs } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { AgentdError } from "@agentd/protocol";
import { Listeners } from "@agentd/protocol/wire";
import pLimit from "p-limit";

/** Room for the calls that several dead mounts catch before they are found out. */
const poolThreads = 32;
const callsAtOnce = 4;
/** The rest of the pool is kept for agentd's own files. */
const mostHanging = poolThreads - 2 * callsAtOnce;
const slowMs = 500;
const silentMs = 2500;

const inTurn = pLimit(callsAtOnce);
/** The folders that have not answered, until they do. */
const dead = new Set<string>();
const probes = new Map<string, Promise<boolean>>();
let hanging = 0;
/** The calls that have given up their turn, and go on. */
let long = 0;

/** A folder that had not answered does so again. */
export const mountBack = new Listeners();

/**
 * Makes a call on some paths. It may take any time while their file systems answer, and throws PATH_UNREACHABLE
 * where one does not. From then on that one is refused at once, until it is back.
 */
export async function guarded<T>(paths: string[], call: () => Promise<T>): Promise<T> {
  assertReachable(paths);
  const { result, isSettled } = await inTurn(async () => {
    assertReachable(paths);
    const result = call();
    let isSettled = await untilSettledOrAnswered(result, paths);
    while (!isSettled && long + hanging + dead.size >= mostHanging)
      isSettled = await untilSettledOrAnswered(result, paths);
    if (!isSettled) long++;
    return { result, isSettled };
  });
  if (isSettled) return result;
  // One that is merely long, such as the removal of a tree, has given up its turn.
  try {
    for (let isDone = false; !isDone; ) isDone = await untilSettledOrAnswered(result, paths);
    return result;
  } finally {
    long--;
  }
}

export function deadFolders(): string[] {
  return [...dead];
}

export async function isOnDeadMount(path: string): Promise<boolean> {
  await guarded([path], () => statfs(path)).catch(() => {});
  return folderAround(path, deadFolders()) !== undefined;
}

export function folderAround(path: string, folders: string[]): string | undefined {
  return folders.find((folder) => `${resolve(path)}/`.startsWith(`${folder}/`));
}

/** To be called before anything uses the pool. */
export async function prepareForDeadMounts(): Promise<void> {
  process.env.UV_THREADPOOL_SIZE = String(poolThreads);
  await access("/");
  delete process.env.UV_THREADPOOL_SIZE;
  // An orderly exit would wait for every thread of the pool.
  process.on("exit", () => hanging + dead.size > 0 && process.kill(process.pid, "SIGKILL"));
}

/** Gives whether it has settled. */
async function untilSettledOrAnswered(result: Promise<unknown>, paths: string[]): Promise<boolean> {
  if (await settlesWithin(result, slowMs)) return true;
  const silent = await silentFolderOf(paths);
  if (silent === undefined) return false;
  abandon(result);
  throw unreachable(silent);
}

function assertReachable(paths: string[]): void {
  if (dead.size === 0) return;
  const folder = paths.flatMap(fromTheTop).find((folder) => dead.has(folder));
  if (folder !== undefined) throw unreachable(folder);
  if (hanging + dead.size >= mostHanging) throw unreachable([...dead].join(", "));
}

async function silentFolderOf(paths: string[]): Promise<string | undefined> {
  for (const folder of paths.flatMap(fromTheTop)) {
    if (dead.has(folder) || !(await answers(folder))) return folder;
  }
  return undefined;
}

/** `statfs` asks a mount's server, where `stat` may be answered from a cache. */
function answers(folder: string): Promise<boolean> {
  const probe = probes.get(folder) ?? ask(folder);
  probes.set(folder, probe);
  return probe;
}

async function ask(folder: string): Promise<boolean> {
  const answer = statfs(folder)
    .catch(() => {})
    .finally(() => {
      probes.delete(folder);
      if (dead.delete(folder)) mountBack.emit();
    });
  // If it was the daemon that stood still, the answer is there by the next turn of the loop.
  if ((await settlesWithin(answer, silentMs)) || (await settlesWithin(answer, 1))) return true;
  dead.add(folder);
  return false;
}

function abandon(call: Promise<unknown>): void {
  hanging++;
  void call.catch(() => {}).finally(() => hanging--);
}

function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((settled) => {
    const timer = setTimeout(settled, ms, false);
    const done = (): void => {
      clearTimeout(timer);
      settled(true);
    };
    work.then(done, done);
  });
}

function fromTheTop(path: string): string[] {
  const absolute = resolve(path);
  return absolute === dirname(absolute) ? [absolute] : [...fromTheTop(dirname(absolute)), absolute];
}

export function unreachable(folder: string): AgentdError {
  return new AgentdError("PATH_UNREACHABLE", `${folder} does not answer. Reconnect that mount, or unmount it.`);
}
