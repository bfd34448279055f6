import threads from "./001-threads.ts";
import agents from "./002-agents.ts";
import conversations from "./003-conversations.ts";
import history from "./004-history.ts";

/** A store's version is the number of these that it has had. A released one never changes: add another. */
export const migrations: readonly string[] = [threads, agents, conversations, history];
