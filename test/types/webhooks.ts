import {
  ConfigMaps,
  Deployments,
  Pods,
  type ConfigMap,
  type Informer,
  type KubeObject,
  type Scale,
} from 'kube-informers';
import { converting, mutating, validating } from 'kube-informers/webhooks';
import { Foos, type Foo } from './objects.js';
import { typeOf } from './same.js';

export function handlersKnowTheirResource(configMaps: Informer<ConfigMap>) {
  validating(Foos, (foo, { previous, read }) => {
    typeOf(foo).is<Foo>();
    typeOf(previous).is<Foo | undefined>();
    typeOf(read(configMaps).get('a')).is<ConfigMap | undefined>();
  });
  // @ts-expect-error a boolean could mean either
  validating(Foos, (foo) => foo.metadata.name === 'a');

  mutating(ConfigMaps, async (configMap) => (configMap.immutable ? 'no' : { ...configMap, data: { a: 'b' } }));
  // @ts-expect-error a mutator returns the whole object
  mutating(ConfigMaps, () => ({ data: { a: 'b' } }));

  validating(Deployments, { scale: (scale, { previous }) => void typeOf(previous ?? scale).is<Scale>() });
  validating(Pods, { exec: ({ command }, { name }) => (command[0] === 'sh' ? name : undefined) });
  mutating(Deployments, { scale: (scale) => ({ ...scale, spec: { replicas: 1 } }) });
  // @ts-expect-error a Scale has no template
  validating(Deployments, { scale: ({ spec }) => void spec?.template });

  converting<Foo>((foo) => {
    typeOf(foo.metadata.name).is<string>();
    typeOf(foo.spec.replicas).is<number | undefined>();
    return foo;
  });
  type Sized = KubeObject & ({ readonly size: number } | { readonly replicas: number });
  converting<Sized>(({ apiVersion, kind, metadata }) => ({ apiVersion, kind, metadata, size: 1 }));
}
