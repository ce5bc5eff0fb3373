import { defineResource } from 'kube-informers';

export const Sites = defineResource({
  group: 'bench.example.com',
  version: 'v1',
  kind: 'Site',
  plural: 'sites',
  namespaced: true,
});
