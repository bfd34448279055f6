import { expect, test } from "vitest";
import { describeProtocol } from "../src/description/openrpc.ts";
import { renderReference } from "../src/description/reference.ts";

// `npm run describe -w protocol` rewrites both files.

test("openrpc.json matches the table of methods", async () => {
  await expect(`${JSON.stringify(describeProtocol(), null, 2)}\n`).toMatchFileSnapshot("../openrpc.json");
});

test("the reference page matches the table of methods", async () => {
  await expect(renderReference(describeProtocol())).toMatchFileSnapshot("../../docs/protocol-reference.md");
});
