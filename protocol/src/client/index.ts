export { Client, type ConnectOptions, connect } from "./client.ts";
export { Mirror } from "./mirror.ts";
export type { ConversationOptions, EventOptions, Snapshot } from "./streams.ts";
