export { encodeFrame, FrameDecoder } from "./frames.ts";
export { Peer, type PeerHandlers } from "./peer.ts";
