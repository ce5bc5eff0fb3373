import type { ConfigMaps, ObjectOf } from 'kube-informers';
import type { OperationFunction } from 'kube-informers/operations';

type ConfigMap = ObjectOf<typeof ConfigMaps>;

/** The object still exists while this runs. For a database, this is where to take a dump and wait for it. */
const backUp: OperationFunction<ConfigMap> = ({ watched, desired }) => {
  const { apiVersion, kind, metadata, data, binaryData } = watched;
  // A fixed name makes a second attempt harmless.
  const name = `${metadata.name}-backup`;
  const backup: ConfigMap = { apiVersion, kind, metadata: { name, namespace: metadata.namespace }, data, binaryData };
  return {
    desired: { ...desired, backup },
    results: [{ severity: 'normal', message: `Copying ${metadata.name} to ${name}` }],
  };
};

export default { 'function-backup': backUp };
