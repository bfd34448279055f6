import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The files below a folder that hold a text. Links are not followed, and a file may vanish meanwhile. */
export function filesHolding(text, folder) {
  const holds = (file) => {
    try {
      return readFileSync(file).includes(text);
    } catch (error) {
      if (error.code === "ENOENT") return false;
      throw error;
    }
  };
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter(holds);
}
