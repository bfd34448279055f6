// A FUSE server for one file, on descriptor 3, that takes a request to read it and never answers.
// Usage: node hanging-file.mjs all|reads    which is what goes unanswered from then on
import { readSync, writeSync } from "node:fs";

const [getattr, open, read, statfs, init, interrupt] = [3, 14, 15, 17, 26, 36];
const [device, notImplemented, directIo] = [3, -38, 1];
const request = Buffer.alloc(2 ** 17);
let isHanging = false;

for (;;) {
  readSync(device, request);
  const opcode = request.readUInt32LE(4);
  if (opcode === read) {
    isHanging = process.argv[2] === "all";
    console.log("reading");
  } else if (!isHanging && opcode !== interrupt) {
    answer(bodyFor(opcode));
  }
}

function bodyFor(opcode) {
  const words = (count, values) => Buffer.from(Uint32Array.from({ length: count, ...values }).buffer);
  if (opcode === init) return words(16, { 0: 7, 1: 31, 5: 4096 });
  // The inode, the size, the mode and the number of links.
  if (opcode === getattr) return words(26, { 4: 1, 6: 1000, 19: 0o100600, 20: 1 });
  if (opcode === open) return words(4, { 2: directIo });
  return opcode === statfs ? words(20, {}) : undefined;
}

function answer(body) {
  const header = Buffer.from(request.subarray(0, 16));
  header.writeUInt32LE(header.length + (body?.length ?? 0), 0);
  header.writeInt32LE(body ? 0 : notImplemented, 4);
  writeSync(device, Buffer.concat([header, body ?? Buffer.alloc(0)]));
}
