import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { processesWith } from "./processes.ts";

/** The files below an instance's folder, and the argument lists of its processes, that hold a text. */
export function placesHolding(instance, secret, folder = instance.dir) {
  const holds = (file) => {
    try {
      return readFileSync(file).includes(secret);
    } catch (error) {
      if (error.code === "ENOENT") return false;
      throw error;
    }
  };
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return [
    ...files.map(({ parentPath, name }) => join(parentPath, name)).filter(holds),
    ...processesWith(instance.dir)
      .map(({ command }) => command)
      .filter((command) => command.includes(secret)),
  ];
}
