import type { AcpBehaviour } from "../../acp/behaviour.ts";

export const acp: AcpBehaviour | undefined = undefined;
