export type HistoryReader = Record<string, never>;
