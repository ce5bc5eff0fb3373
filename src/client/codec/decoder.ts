// The codec turns the bytes of a response into values. Nothing else in the library knows a wire format.
import { KubeError } from '../../base/errors/index.js';

/** What the reader of a list or watch can put up with. */
export interface DecodeOptions {
  /** Objects may come deeply frozen, and share parts with each other. That takes less time and memory. */
  readonly mayFreeze?: boolean | undefined;
  /** Finds the deeply frozen object that the reader holds under a name. A new version of it may share its parts. */
  readonly cached?: ((name: { readonly name: string; readonly namespace: string }) => unknown) | undefined;
}

/** An item of a list, or an event of a watch. */
export interface Decoded {
  readonly value: unknown;
  /** Whether the value is deeply frozen, and shares its equal parts with a similar one. If not, it is the reader's. */
  readonly isShared: boolean;
}

/** Reads one wire format, as the bytes arrive. */
export interface Decoder {
  /** The format's name in `Accept` and `Content-Type`. */
  readonly mediaType: string;
  /** Reads a response that is one value. It may return a promise. */
  value(body: Buffer): unknown;
  /** Reads a list, handing over its items one by one. Resolves to the list without them. */
  list(body: AsyncIterable<Buffer>, onItem: (item: Decoded) => void, options?: DecodeOptions): Promise<unknown>;
  /** Reads the events of a watch. */
  events(body: AsyncIterable<Buffer>, options?: DecodeOptions): AsyncIterable<Decoded>;
}

/** An answer that was taken for JSON is not even text. It may be protobuf that a proxy has given the wrong type. */
export class BinaryAnswer extends KubeError {}

/** The decoder for a response's `Content-Type`. Proxies drop and mangle that header, so the first one is the default. */
export function decoderFor(decoders: readonly [Decoder, ...Decoder[]], contentType = ''): Decoder {
  return decoders.find(({ mediaType }) => contentType.startsWith(mediaType)) ?? decoders[0];
}

/** Throws if one object or event is past the limit. */
export function checkFrameSize(bytes: number, maxBytes: number): void {
  if (bytes <= maxBytes) return;
  throw new KubeError(
    'FRAME_TOO_LARGE',
    `one object is larger than the limit of ${maxBytes} bytes. If that is expected, raise maxFrameBytes in connect()`,
  );
}
