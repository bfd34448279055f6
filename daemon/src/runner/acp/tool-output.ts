import { type Fields, fieldsOf } from "../../base/fields.ts";

/** Joins neighbouring updates that bring nothing but more of one command's output, which often comes line by line. */
export function withOutputJoined(updates: unknown[]): unknown[] {
  const joined: unknown[] = [];
  let open: { toolCallId: unknown; output: Fields } | undefined;
  for (const update of updates) {
    const output = bareOutputOf(fieldsOf(update));
    const { toolCallId } = fieldsOf(update);
    if (output && open && open.toolCallId === toolCallId) {
      open.output.data = `${open.output.data}${output.data}`;
    } else {
      joined.push(update);
      open = output && { toolCallId, output };
    }
  }
  return joined;
}

function bareOutputOf(update: Fields): Fields | undefined {
  const meta = fieldsOf(update._meta);
  const output = fieldsOf(meta.terminal_output ?? meta.terminal_output_delta);
  const isBare = Object.keys(update).length === 3 && Object.keys(meta).length === 1;
  return isBare && update.sessionUpdate === "tool_call_update" && typeof output.data === "string" ? output : undefined;
}
