// Tells when this process has nothing more under way, so that a manual clock may move on. Three things count as under
// way: callbacks for the next turn of the event loop, requests to the system (a file, a connection), and whatever one
// socket of this process has sent to another that has not yet received it.
import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers';

/** Node hides a few steps, such as closing a handle, for a turn or two. Bun and Deno hide nearly all of them. */
const QUIET_TURNS = 'bun' in process.versions || 'deno' in process.versions ? 50 : 3;
/** Work that never ends, such as a loop that polls, must not stop time. */
const MAX_TURNS = 10_000;
/** A socket that receives nothing for so many pauses of 1 ms is not being read, and may never be. */
const MAX_PAUSES = 50;
/** Node's names for the requests that it has made of the system. Writes are left out, as they may wait for a reader. */
const SYSTEM_REQUEST = /^(FSReq|CloseReq|ConnectWrap|GetAddrInfo)/;

/** One end of a TCP connection. */
interface End {
  readonly socket: Socket;
  /** The other end, if it is in this process. */
  peer?: End;
  /** How much it had received when it was last looked at, and the pauses that have been made for it since. */
  received: number;
  pauses: number;
}

const ends = new Set<End>();
/** The ends whose peers are unknown, by their local and remote port. */
const unpaired = new Map<string, End>();
const holds = new Set<symbol>();
let isTracking = false;
let settling: Promise<void> | undefined;

/** Keeps track of the TCP sockets that this process opens from now on. */
export function trackSockets(): void {
  if (isTracking) return;
  isTracking = true;
  const socketIn = (message: unknown): Socket => (message as { socket: Socket }).socket;
  subscribe('net.server.socket', (message) => track(socketIn(message)));
  subscribe('net.client.socket', (message) => socketIn(message).once('connect', () => track(socketIn(message))));
}

function track(socket: Socket): void {
  const { localPort, remotePort } = socket;
  if (!localPort || !remotePort) return;
  const [ports, peerPorts] = [`${localPort}-${remotePort}`, `${remotePort}-${localPort}`];
  const end: End = { socket, peer: unpaired.get(peerPorts), received: 0, pauses: 0 };
  if (end.peer) end.peer.peer = end;
  else unpaired.set(ports, end);
  unpaired.delete(peerPorts);
  ends.add(end);
  socket.once('close', () => {
    ends.delete(end);
    unpaired.delete(ports);
  });
}

/** For work that cannot be seen from here. It counts as under way until the result is called. */
export function holdTime(): () => void {
  const hold = Symbol();
  holds.add(hold);
  return () => void holds.delete(hold);
}

/** Resolves when nothing is under way. All clocks share one wait, or each would take the other's turns for work. */
export function settle(): Promise<void> {
  return (settling ??= turnUntilQuiet().finally(() => (settling = undefined)));
}

async function turnUntilQuiet(): Promise<void> {
  for (let turn = 0, quietTurns = 0; quietTurns < QUIET_TURNS && turn < MAX_TURNS; turn++) {
    await new Promise((resolve) => setImmediate(resolve));
    const resources = process.getActiveResourcesInfo();
    const isSystemBusy = (): boolean => holds.size > 0 || resources.some((name) => SYSTEM_REQUEST.test(name));
    if (hasReceived() || resources.includes('Immediate')) quietTurns = 0;
    else if (++quietTurns === QUIET_TURNS && (expectsTraffic() || isSystemBusy())) {
      // Only the system can make progress now, so it is given the processor.
      await new Promise((resolve) => setTimeout(resolve, 1));
      quietTurns = 0;
    }
  }
}

/** Whether any socket has received something since the last call. */
function hasReceived(): boolean {
  let hasAny = false;
  for (const end of ends) {
    const received = end.socket.bytesRead;
    if (received === end.received) continue;
    Object.assign(end, { received, pauses: 0 });
    hasAny = true;
  }
  return hasAny;
}

/** Whether it is worth a pause to wait for bytes, or for the end of a connection. Counts that pause. */
function expectsTraffic(): boolean {
  const isBehind = ({ socket, peer, received }: End): boolean =>
    peer !== undefined && (peer.socket.destroyed ? !socket.readableEnded : peer.socket.bytesWritten > received);
  const awaited = [...ends].filter((end) => end.pauses < MAX_PAUSES && isBehind(end));
  for (const end of awaited) end.pauses++;
  return awaited.length > 0;
}
