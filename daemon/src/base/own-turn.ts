import { availableParallelism } from "node:os";
import { performance } from "node:perf_hooks";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";

/** A connection gives one message in a turn of the loop, so this many that came during a step are served before the next. */
const turnsBetweenSteps = 8;
/** After a longer step, those who wait get as much time again. The system also keeps a process that never rests waiting for a core. */
const longStepMs = 1.5;
const longestRestMs = 25;

/** The next beginning waits for one slice of time in which the loop was mostly idle, but not for ever. */
const lull = { sliceMs: 15, busiest: 0.25, mostSlices: 8 };

const oneAtATime = pLimit(1);
const beginnings = pLimit(1);
/** One core is left to the daemon. */
const oneForEachCore = pLimit(Math.max(1, availableParallelism() - 1));

/**
 * To be awaited before a step that holds the loop for a millisecond or more, so that a client's request waits for one such step
 * and not for all that became ready together.
 */
export function ownTurn(): Promise<void> {
  return new Promise((go) => {
    void oneAtATime(async () => {
      const start = performance.now();
      go();
      await nextTurn();
      const tookMs = performance.now() - start;
      if (tookMs > longStepMs) await delay(Math.min(tookMs, longestRestMs));
      else for (let turn = 1; turn < turnsBetweenSteps; turn++) await nextTurn();
    });
  });
}

/** To be awaited before work of many small steps. Begun together, dozens of those would each take a step in every turn of the loop. */
export function ownBeginning(): Promise<void> {
  return new Promise((go) => {
    void beginnings(() => {
      go();
      return untilLull();
    });
  });
}

async function untilLull(): Promise<void> {
  for (let slice = 0; slice < lull.mostSlices; slice++) {
    const before = performance.eventLoopUtilization();
    await delay(lull.sliceMs);
    if (performance.eventLoopUtilization(before).utilization <= lull.busiest) return;
  }
}

/** For work that keeps another process busy. Dozens at once would starve the daemon, but none keeps its place beyond `longestMs`. */
export async function onOwnCore<T>(longestMs: number, work: () => Promise<T>): Promise<T> {
  const { result } = await oneForEachCore(async () => {
    const result = work();
    await Promise.race([result, delay(longestMs, undefined, { ref: false })]);
    return { result };
  });
  return result;
}
