import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { builtIn, type BuiltIn } from './define.js';

/** An object of {@link MutatingWebhookConfigurations}. */
export type MutatingWebhookConfiguration = BuiltIn<
  models.V1MutatingWebhookConfiguration,
  'MutatingWebhookConfiguration'
>;
/** The MutatingWebhookConfigurations of `admissionregistration.k8s.io/v1`. */
export const MutatingWebhookConfigurations = builtIn<MutatingWebhookConfiguration>(
  'admissionregistration.k8s.io/v1',
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
  'Cluster',
);

/** An object of {@link ValidatingAdmissionPolicies}. */
export type ValidatingAdmissionPolicy = BuiltIn<models.V1ValidatingAdmissionPolicy, 'ValidatingAdmissionPolicy'>;
/** The ValidatingAdmissionPolicies of `admissionregistration.k8s.io/v1`. */
export const ValidatingAdmissionPolicies = builtIn<ValidatingAdmissionPolicy>(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies',
  'Cluster',
);

/** An object of {@link ValidatingAdmissionPolicyBindings}. */
export type ValidatingAdmissionPolicyBinding = BuiltIn<
  models.V1ValidatingAdmissionPolicyBinding,
  'ValidatingAdmissionPolicyBinding'
>;
/** The ValidatingAdmissionPolicyBindings of `admissionregistration.k8s.io/v1`. */
export const ValidatingAdmissionPolicyBindings = builtIn<ValidatingAdmissionPolicyBinding>(
  'admissionregistration.k8s.io/v1',
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings',
  'Cluster',
);

/** An object of {@link ValidatingWebhookConfigurations}. */
export type ValidatingWebhookConfiguration = BuiltIn<
  models.V1ValidatingWebhookConfiguration,
  'ValidatingWebhookConfiguration'
>;
/** The ValidatingWebhookConfigurations of `admissionregistration.k8s.io/v1`. */
export const ValidatingWebhookConfigurations = builtIn<ValidatingWebhookConfiguration>(
  'admissionregistration.k8s.io/v1',
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
  'Cluster',
);

/** An object of {@link CustomResourceDefinitions}. */
export type CustomResourceDefinition = BuiltIn<models.V1CustomResourceDefinition, 'CustomResourceDefinition'>;
/** The CustomResourceDefinitions of `apiextensions.k8s.io/v1`. */
export const CustomResourceDefinitions = builtIn<CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  'Cluster',
);

/** An object of {@link APIServices}. */
export type APIService = BuiltIn<models.V1APIService, 'APIService'>;
/** The APIServices of `apiregistration.k8s.io/v1`. */
export const APIServices = builtIn<APIService>('apiregistration.k8s.io/v1', 'APIService', 'apiservices', 'Cluster');

/** An object of {@link Leases}. */
export type Lease = BuiltIn<models.V1Lease, 'Lease'>;
/** The Leases of `coordination.k8s.io/v1`. */
export const Leases = builtIn<Lease>('coordination.k8s.io/v1', 'Lease', 'leases', 'Namespaced');

/** An object of {@link EventsV1Events}. */
export type EventsV1Event = BuiltIn<models.EventsV1Event, 'Event'>;
/** The Events of `events.k8s.io/v1`. */
export const EventsV1Events = builtIn<EventsV1Event>('events.k8s.io/v1', 'Event', 'events', 'Namespaced');

/** An object of {@link FlowSchemas}. */
export type FlowSchema = BuiltIn<models.V1FlowSchema, 'FlowSchema'>;
/** The FlowSchemas of `flowcontrol.apiserver.k8s.io/v1`. */
export const FlowSchemas = builtIn<FlowSchema>(
  'flowcontrol.apiserver.k8s.io/v1',
  'FlowSchema',
  'flowschemas',
  'Cluster',
);

/** An object of {@link PriorityLevelConfigurations}. */
export type PriorityLevelConfiguration = BuiltIn<models.V1PriorityLevelConfiguration, 'PriorityLevelConfiguration'>;
/** The PriorityLevelConfigurations of `flowcontrol.apiserver.k8s.io/v1`. */
export const PriorityLevelConfigurations = builtIn<PriorityLevelConfiguration>(
  'flowcontrol.apiserver.k8s.io/v1',
  'PriorityLevelConfiguration',
  'prioritylevelconfigurations',
  'Cluster',
);
