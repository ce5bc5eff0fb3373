// The codec turns the bytes of a response into values. Nothing else in the library knows a wire format.

/** What the reader of a list or watch can put up with. */
export interface DecodeOptions {
  /** Objects may come deeply frozen, and share parts with each other. That takes less time and memory. */
  readonly mayFreeze?: boolean | undefined;
}

/** An item of a list, or an event of a watch. */
export interface Decoded {
  readonly value: unknown;
  /** Whether the value is deeply frozen, and shares its equal parts with the one before. If not, it is the reader's. */
  readonly isShared: boolean;
}

/** Reads one wire format, as the bytes arrive. */
export interface Decoder {
  /** The format's name in `Accept` and `Content-Type`. */
  readonly mediaType: string;
  /** Reads a response that is one value. */
  value(body: AsyncIterable<Buffer>): Promise<unknown>;
  /** Reads a list, handing over its items one by one. Resolves to the list without them. */
  list(body: AsyncIterable<Buffer>, onItem: (item: Decoded) => void, options?: DecodeOptions): Promise<unknown>;
  /** Reads the events of a watch. */
  events(body: AsyncIterable<Buffer>, options?: DecodeOptions): AsyncIterable<Decoded>;
}

/** The decoder for a response's `Content-Type`. Proxies drop and mangle that header, so the first one is the default. */
export function decoderFor(decoders: readonly [Decoder, ...Decoder[]], contentType = ''): Decoder {
  return decoders.find(({ mediaType }) => contentType.startsWith(mediaType)) ?? decoders[0];
}
