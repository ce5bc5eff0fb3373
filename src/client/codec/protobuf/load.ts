// The way in to protobuf. The decoder and its table are loaded with the first answer that needs them.
import type { Decoder } from '../decoder.js';
import { KINDS, MEDIA_TYPE, MINOR_VERSIONS, type ServerVersion } from './coverage.js';

/** Whether the library can read this kind as protobuf. */
export function hasProtobuf({ apiVersion, kind }: { readonly apiVersion: string; readonly kind: string }): boolean {
  return `${apiVersion} ${kind}` in KINDS;
}

/** The decoder for a server, if the table has its version. Versions differ in what their JSON leaves out. */
export function lazyProtobufDecoder(version: ServerVersion, maxFrameBytes: number): Decoder | undefined {
  if (version.minor < MINOR_VERSIONS.oldest || version.minor > MINOR_VERSIONS.newest) return undefined;
  const load = async (): Promise<Decoder> => (await import('./decoder.js')).protobufDecoder(version, maxFrameBytes);
  return {
    mediaType: MEDIA_TYPE,
    value: async (body) => (await load()).value(body),
    list: async (body, onItem) => (await load()).list(body, onItem),
    async *events(body, options) {
      yield* (await load()).events(body, options);
    },
  };
}
