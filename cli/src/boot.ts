#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Module } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

// Compiling these two would take longer than most commands do, so the build leaves V8's bytecode beside them.
load("cli-protocol.cjs");
load("cli-main.cjs");

/** As `require` would. V8 ignores bytecode from another version of itself, and then compiles as usual. */
function load(name: string): void {
  const filename = join(__dirname, name);
  const source = readFileSync(filename);
  const script = new Script(Module.wrap(source.toString()), { filename, cachedData: bytecodeOf(filename, source) });
  const loaded = new Module(filename);
  require.cache[filename] = loaded;
  script.runInThisContext()(loaded.exports, require, loaded, filename, __dirname);
  loaded.loaded = true;
}

/** V8 compares only the length of the source, so the cache begins with the source that it was made from. */
function bytecodeOf(filename: string, source: Buffer): Buffer | undefined {
  try {
    const cache = readFileSync(`${filename}.cache`);
    return cache.subarray(0, source.length).equals(source) ? cache.subarray(source.length) : undefined;
  } catch {
    return undefined;
  }
}
