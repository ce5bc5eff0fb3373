// Why a container's image cannot be pulled, and whether trying again could help.
import type { Pod } from '../../objects/resources/index.js';
import { AT_ONCE, joined, NEVER, SOON, type Certainty, type ContainerStatus, type Finding } from './cause.js';
import { countOf, type Warnings } from './events.js';

/** The reasons for which no registry is asked, so that another try cannot end differently. */
const HOPELESS = ['InvalidImageName', 'ErrImageNeverPull'];
/** The reasons of a container whose image could not be had. */
export const PULL_FAILURES = [
  ...HOPELESS,
  ...['ErrImagePull', 'ImagePullBackOff', 'ImageInspectError', 'RegistryUnavailable', 'SignatureValidationFailed'],
];
/** How the runtimes word a registry's clear no. All else may be trouble on the way to it. */
const REFUSED =
  /not ?found|(manifest|name) unknown|no match(ing manifest)? for|access denied|denied:|unauthorized|forbidden|authorization failed|signature ?validation/i;
/** What the kubelet and containerd put before the reason, and the query of a URL, which may hold a signature. */
const NOISE =
  /Back-off pulling image "\S+"(: ErrImagePull: )?|rpc error: code = \w+ desc = |failed to (pull image|pull and unpack image|resolve reference) "\S+": |\?[^\s"]+/gi;
/** By then the kubelet has tried again, since it first backs off for 10 s. */
const AFTER_SECOND_PULL: Certainty = { afterMs: 30_000 };

/** The finding for a container that waits for one of the {@link PULL_FAILURES}. */
export function pullFailure(pod: Pod, status: ContainerStatus, warnings: Warnings): Finding {
  const { reason = '', message = '' } = status.state?.waiting ?? {};
  const { image, purpose } = imageAtFault(pod, status, message);
  const failures = warnings?.filter((event) => event.message?.startsWith(`Failed to pull image "${image}"`)) ?? [];
  // While it backs off, an older kubelet says why only in an event.
  const [why = ''] = [message, failures[0]?.message ?? '']
    .map((text) => text.replace(NOISE, '').replace(`${image}: `, ''))
    .filter(Boolean);

  const certainty = (): Certainty => {
    if (HOPELESS.includes(reason)) return AT_ONCE;
    if (!REFUSED.test(`${reason} ${why.replaceAll(image, '')}`)) return NEVER;
    // One refusal proves nothing, as the image may just be on its way. Only the events count the tries.
    if (failures.length > 0) return countOf(failures) > 1 ? AT_ONCE : NEVER;
    // Events that can be read have expired, so it has been failing for long, or they have not been written yet.
    return warnings && reason !== 'ErrImagePull' ? SOON : AFTER_SECOND_PULL;
  };
  const words = `cannot pull ${image}${purpose} (${reason})`;
  return { code: 'IMAGE_PULL', message: joined(words, why), reason, image, certain: certainty() };
}

/** The kubelet reports an image volume's pull on the container that mounts it. Only its message tells them apart. */
function imageAtFault(pod: Pod, status: ContainerStatus, message: string): { image: string; purpose: string } {
  const { initContainers = [], containers = [], volumes = [] } = pod.spec ?? {};
  const spec = [...initContainers, ...containers].find(({ name }) => name === status.name);
  const own = { image: spec?.image ?? status.image, purpose: '' };
  const mounted = volumes.flatMap(({ name, image }) =>
    image?.reference && spec?.volumeMounts?.some((mount) => mount.name === name)
      ? { image: image.reference, purpose: ` for volume "${name}"` }
      : [],
  );
  const named = [own, ...mounted].filter(({ image }) => message.includes(image));
  return named.sort((a, b) => b.image.length - a.image.length)[0] ?? own;
}
