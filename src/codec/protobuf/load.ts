// The way in to protobuf. A program that reads none never loads the decoder or its table.
import type { Decoder } from '../decoder.js';
import { KINDS, MINOR_VERSIONS, type ServerVersion } from './coverage.js';

/** Whether the library can read this kind as protobuf. */
export function hasProtobuf({ apiVersion, kind }: { readonly apiVersion: string; readonly kind: string }): boolean {
  return `${apiVersion} ${kind}` in KINDS;
}

/** The decoder for a server, if the table has its version. Versions differ in what their JSON leaves out. */
export async function loadProtobufDecoder(version: ServerVersion, maxFrameBytes: number): Promise<Decoder | undefined> {
  if (version.minor < MINOR_VERSIONS.oldest || version.minor > MINOR_VERSIONS.newest) return undefined;
  const { protobufDecoder } = await import('./decoder.js');
  return protobufDecoder(version, maxFrameBytes);
}
