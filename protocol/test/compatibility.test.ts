import { expect, test } from "vitest";
import released from "../released/openrpc.json" with { type: "json" };
import { breakingChanges } from "../src/description/compatibility.ts";
import { describeProtocol } from "../src/description/openrpc.ts";

test("nothing breaks a client of the released protocol", () => {
  expect(breakingChanges(released, describeProtocol())).toEqual([]);
});

const method = (description, name) => description.methods.find((method) => method.name === name);
const param = (description, name, field) => method(description, name).params.find((param) => param.name === field);
const type = (description, name) => description.components.schemas[name];

function changesAfter(edit) {
  const edited = structuredClone(released);
  edit(edited);
  return breakingChanges(released, edited);
}

test.each([
  ["thread/stop was removed", (d) => d.methods.splice(d.methods.indexOf(method(d, "thread/stop")), 1)],
  ["thread/stop params.thread was removed", (d) => method(d, "thread/stop").params.shift()],
  ["params.agent became required", (d) => Object.assign(param(d, "thread/start", "agent"), { required: true })],
  [
    "params.agent tightened its set of values",
    (d) => Object.assign(param(d, "thread/start", "agent").schema, { enum: ["a"] }),
  ],
  ["params.transport lost the value acp", (d) => param(d, "thread/start", "transport").schema.enum.pop()],
  [
    "params.title tightened its maxLength",
    (d) => Object.assign(param(d, "thread/rename", "title").schema, { maxLength: 9 }),
  ],
  [
    "params.cwd tightened its pattern",
    (d) => Object.assign(param(d, "thread/start", "cwd").schema, { pattern: "^/a" }),
  ],
  [
    "params.size.rows tightened its minimum",
    (d) => Object.assign(type(d, "TerminalSize").properties.rows, { minimum: 9 }),
  ],
  ["thread.title was removed", (d) => delete type(d, "Thread").properties.title],
  ["threads[].key became optional", (d) => type(d, "Thread").required.shift()],
  ["thread.pid changed its type", (d) => Object.assign(type(d, "Thread").properties.pid, { type: "string" })],
  ["items[] lost or changed its variant 1", (d) => delete type(d, "ConversationItem").anyOf[0].properties.text],
  ["thread.deleted was removed", (d) => delete d["x-events"]["thread.deleted"]],
  ["terminal/output.data was removed", (d) => delete d["x-notifications"]["terminal/output"].properties.data],
  ["TIMEOUT changed its kind", (d) => Object.assign(d["x-error-codes"], { TIMEOUT: "failed" })],
  ["clients fell", (d) => d["x-limits"].clients--],
])("a breaking change is caught: %s", (message, edit) => {
  expect(changesAfter(edit)).toContainEqual(expect.stringContaining(message));
});

test("growth is not a breaking change", () => {
  const changes = changesAfter((d) => {
    d.methods.push({ ...method(d, "thread/stop"), name: "thread/pause" });
    method(d, "thread/stop").params.push({ name: "gently", required: false, schema: { type: "boolean" } });
    param(d, "thread/rename", "title").required = false;
    type(d, "Thread").properties.colour = { type: "string" };
    type(d, "Thread").required.push("colour");
    type(d, "Thread").properties.state.enum.push("paused");
    type(d, "ConversationItem").anyOf.unshift({ type: "object", properties: { kind: { const: "image" } } });
    d["x-limits"].clients++;
  });
  expect(changes).toEqual([]);
});
