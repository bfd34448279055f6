export type AcpBehaviour = Record<string, never>;
