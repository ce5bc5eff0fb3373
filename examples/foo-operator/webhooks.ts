import { mutating, validating } from 'kube-informers/webhooks';
import { Foos } from './generated/foos.v1.example.com.js';

/** The handlers, by the paths that manifests/webhooks.yaml names. */
export const fooWebhooks = {
  // A schema can only give a constant default. This one depends on who asks.
  '/default': mutating(Foos, (foo, { user }) => {
    const annotations = { 'example.com/contact': user.username, ...foo.metadata.annotations };
    return { ...foo, metadata: { ...foo.metadata, annotations } };
  }),

  // A Foo that already has such an image must still be able to lose its finalizer, so only a new image is refused.
  '/validate': validating(Foos, ({ spec: { image } }, { previous }) =>
    image.endsWith(':latest') && image !== previous?.spec.image ? 'spec.image must name a version' : undefined,
  ),
};
