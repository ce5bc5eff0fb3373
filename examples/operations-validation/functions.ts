import type { ConfigMaps, ObjectOf } from 'kube-informers';
import type { OperationFunction } from 'kube-informers/operations';

type ConfigMap = ObjectOf<typeof ConfigMaps>;

const validate: OperationFunction<ConfigMap, { requiredKeys: string[] }> = ({ watched, input }) => {
  const missing = input.requiredKeys.filter((key) => !watched.data?.[key]);
  if (missing.length > 0) {
    return { results: [{ severity: 'fatal', message: `${watched.metadata.name} lacks ${missing.join(', ')}` }] };
  }
  return { output: { checked: input.requiredKeys } };
};

export default { 'function-config-validator': validate };
