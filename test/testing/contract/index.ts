// What the test server promises. Each test here runs against it and against a real kube-apiserver, which is the
// authority: where they differ, the test server is wrong.
import { describe } from 'vitest';
import { applyContract } from './apply.js';
import { crdContract } from './crds.js';
import { deletionContract } from './deletion.js';
import { dependentsContract } from './dependents.js';
import { installWidgets, type Subject } from './fixtures.js';
import { historyContract } from './history.js';
import { immutableContract } from './immutable.js';
import { listContract } from './lists.js';
import { objectContract } from './objects.js';
import { patchContract } from './patches.js';
import { scaleContract } from './scale.js';
import { schemaContract } from './schemas.js';
import { watchContract } from './watches.js';

/** Declares the suite for one server. */
export async function describeContract(subject: Subject): Promise<void> {
  const { api } = subject;
  const widgets = await installWidgets(api);
  const minorVersion = parseInt((await api.get('/version')).minor);
  describe('objects', () => objectContract(api, widgets));
  describe('immutable fields', () => immutableContract(api));
  describe('deletion', () => deletionContract(api, widgets));
  describe('dependents, namespaces and collections', () => dependentsContract(api));
  describe('scale', () => scaleContract(api, widgets));
  describe('schemas', () => schemaContract(api, minorVersion));
  describe('patches', () => patchContract(api, widgets));
  describe('server-side apply', () => applyContract(api, widgets));
  describe('lists', () => listContract(api, widgets));
  describe('watches', () => watchContract(api));
  describe('discovery and CRDs', () => crdContract(api));
  describe('history', () => historyContract(subject));
}
