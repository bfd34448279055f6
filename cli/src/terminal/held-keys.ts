import { safe } from "../render/safe.ts";

/** Takes what is typed meanwhile, so that it reaches no program that the user has not seen yet. */
export async function withKeysHeld(work: () => Promise<void>): Promise<string> {
  let keys = "";
  const hold = (typed: Buffer | string): void => {
    keys += typed;
  };
  process.stdin.setRawMode(true).on("data", hold).resume();
  try {
    await work();
  } finally {
    process.stdin.off("data", hold).setRawMode(false).pause();
  }
  return keys;
}

export function notSent(text: string): string {
  return `Not sent: ${safe(text.replaceAll("\r", "\n")).trimEnd()}`;
}
