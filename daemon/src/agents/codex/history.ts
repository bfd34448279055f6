import type { HistoryReader } from "../../history/reader.ts";

export const history: HistoryReader | undefined = undefined;
