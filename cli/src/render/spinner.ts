import { errorStyle } from "./style.ts";

const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const spinnerFrameMs = 100;
/** Most work is done before a spinner would help. */
const quietMs = 500;

export function spinnerFrame(): string {
  return frames.charAt(Math.floor(Date.now() / spinnerFrameMs) % frames.length);
}

/** Shows on a terminal that slow work is still going on. */
export async function withSpinner<T>(label: string, work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work;
  const showFrom = Date.now() + quietMs;
  const timer = setInterval(() => {
    if (Date.now() >= showFrom) process.stderr.write(`${errorStyle.dim(`${spinnerFrame()} ${label}`)}\r`);
  }, spinnerFrameMs);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    if (Date.now() >= showFrom) process.stderr.write("\x1b[K");
  }
}
