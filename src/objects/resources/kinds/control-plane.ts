import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { clusterScoped, namespaced, type BuiltIn } from './define.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';

/** An object of {@link MutatingWebhookConfigurations}. */
export type MutatingWebhookConfiguration = BuiltIn<
  models.V1MutatingWebhookConfiguration,
  'MutatingWebhookConfiguration'
>;
/** The MutatingWebhookConfigurations of `admissionregistration.k8s.io/v1`. */
export const MutatingWebhookConfigurations = clusterScoped<MutatingWebhookConfiguration>(
  ADMISSION,
  'MutatingWebhookConfiguration',
);

/** An object of {@link ValidatingAdmissionPolicies}. */
export type ValidatingAdmissionPolicy = BuiltIn<models.V1ValidatingAdmissionPolicy, 'ValidatingAdmissionPolicy'>;
/** The ValidatingAdmissionPolicies of `admissionregistration.k8s.io/v1`. */
export const ValidatingAdmissionPolicies = clusterScoped<ValidatingAdmissionPolicy>(
  ADMISSION,
  'ValidatingAdmissionPolicy',
);

/** An object of {@link ValidatingAdmissionPolicyBindings}. */
export type ValidatingAdmissionPolicyBinding = BuiltIn<
  models.V1ValidatingAdmissionPolicyBinding,
  'ValidatingAdmissionPolicyBinding'
>;
/** The ValidatingAdmissionPolicyBindings of `admissionregistration.k8s.io/v1`. */
export const ValidatingAdmissionPolicyBindings = clusterScoped<ValidatingAdmissionPolicyBinding>(
  ADMISSION,
  'ValidatingAdmissionPolicyBinding',
);

/** An object of {@link ValidatingWebhookConfigurations}. */
export type ValidatingWebhookConfiguration = BuiltIn<
  models.V1ValidatingWebhookConfiguration,
  'ValidatingWebhookConfiguration'
>;
/** The ValidatingWebhookConfigurations of `admissionregistration.k8s.io/v1`. */
export const ValidatingWebhookConfigurations = clusterScoped<ValidatingWebhookConfiguration>(
  ADMISSION,
  'ValidatingWebhookConfiguration',
);

/** An object of {@link CustomResourceDefinitions}. */
export type CustomResourceDefinition = BuiltIn<models.V1CustomResourceDefinition, 'CustomResourceDefinition'>;
/** The CustomResourceDefinitions of `apiextensions.k8s.io/v1`. */
export const CustomResourceDefinitions = clusterScoped<CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
);

/** An object of {@link APIServices}. */
export type APIService = BuiltIn<models.V1APIService, 'APIService'>;
/** The APIServices of `apiregistration.k8s.io/v1`. */
export const APIServices = clusterScoped<APIService>('apiregistration.k8s.io/v1', 'APIService');

/** An object of {@link Leases}. */
export type Lease = BuiltIn<models.V1Lease, 'Lease'>;
/** The Leases of `coordination.k8s.io/v1`. */
export const Leases = namespaced<Lease>('coordination.k8s.io/v1', 'Lease');

/** An object of {@link EventsV1Events}. */
export type EventsV1Event = BuiltIn<models.EventsV1Event, 'Event'>;
/** The Events of `events.k8s.io/v1`. */
export const EventsV1Events = namespaced<EventsV1Event>('events.k8s.io/v1', 'Event');

/** An object of {@link FlowSchemas}. */
export type FlowSchema = BuiltIn<models.V1FlowSchema, 'FlowSchema'>;
/** The FlowSchemas of `flowcontrol.apiserver.k8s.io/v1`. */
export const FlowSchemas = clusterScoped<FlowSchema>('flowcontrol.apiserver.k8s.io/v1', 'FlowSchema');

/** An object of {@link PriorityLevelConfigurations}. */
export type PriorityLevelConfiguration = BuiltIn<models.V1PriorityLevelConfiguration, 'PriorityLevelConfiguration'>;
/** The PriorityLevelConfigurations of `flowcontrol.apiserver.k8s.io/v1`. */
export const PriorityLevelConfigurations = clusterScoped<PriorityLevelConfiguration>(
  'flowcontrol.apiserver.k8s.io/v1',
  'PriorityLevelConfiguration',
);
