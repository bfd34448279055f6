import { limits } from "@agentd/protocol";
import { encodeFrame, FrameDecoder } from "@agentd/protocol/wire";
import fc from "fast-check";
import { expect, test } from "vitest";

const seeded = { seed: 7, numRuns: 300 };
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

/** The bodies in `bytes` when they arrive in pieces of these sizes, and the code of the error that ended it. */
function decode(bytes, sizes = [bytes.length]) {
  const decoder = new FrameDecoder();
  const bodies = [];
  try {
    for (let at = 0, piece = 0; at < bytes.length; at += sizes[piece++ % sizes.length]) {
      decoder.push(bytes.subarray(at, at + sizes[piece % sizes.length]));
      for (let body = decoder.next(); body !== undefined; body = decoder.next()) bodies.push(body);
    }
    return { bodies };
  } catch (error) {
    return { bodies, error: error.code };
  }
}

test("frames survive being cut anywhere", () => {
  const body = fc.oneof(fc.string({ unit: "grapheme" }), fc.constant("Content-Length: 1\r\n\r\n"));
  const property = fc.property(fc.array(body), cuts, (bodies, sizes) => {
    expect(decode(Buffer.from(bodies.map(encodeFrame).join("")), sizes)).toEqual({ bodies });
  });
  fc.assert(property, seeded);
});

test("damage gives a named error or a wait, and spares the frames before it", () => {
  const piece = fc.constantFrom(
    "Content-Length",
    ":",
    " ",
    "\r\n",
    "\r\n\r\n",
    "2",
    "-1",
    "99999999999",
    "{}",
    "é",
    "\0",
  );
  const property = fc.property(fc.array(piece, { maxLength: 30 }), cuts, (pieces, sizes) => {
    const { bodies, error } = decode(Buffer.from(encodeFrame("first") + pieces.join("")), sizes);
    expect(bodies[0]).toBe("first");
    expect([undefined, "INVALID_FRAME", "MESSAGE_TOO_LARGE"]).toContain(error);
  });
  fc.assert(property, seeded);
});

test.each([
  "Content-Length: 12abc\r\n\r\n",
  "Content-Length: -2\r\n\r\n",
  "Content-Length:\r\n\r\n",
  "Content-Type: json\r\n\r\n",
  '{"jsonrpc":"2.0"}\n',
  "GET / HTTP/1.1\r\n",
  `X-Padding: ${"x".repeat(1024)}`,
])("header %# is refused", (header) => {
  expect(decode(Buffer.from(header)).error).toBe("INVALID_FRAME");
});

test("other headers and other spellings are accepted", () => {
  const frame = "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\ncontent-length:2\r\n\r\n{}";
  expect(decode(Buffer.from(frame))).toEqual({ bodies: ["{}"] });
});

test("a frame may be as large as the limit, and a larger one is refused from its header", () => {
  const largest = decode(Buffer.from(encodeFrame("x".repeat(limits.messageBytes))), [65_536]);
  expect(largest.bodies[0].length).toBe(limits.messageBytes);
  expect(decode(Buffer.from(`Content-Length: ${limits.messageBytes + 1}\r\n\r\n`)).error).toBe("MESSAGE_TOO_LARGE");
});
