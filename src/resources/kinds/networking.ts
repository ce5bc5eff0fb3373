import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { builtIn, type BuiltIn } from './define.js';

/** An object of {@link EndpointSlices}. */
export type EndpointSlice = BuiltIn<models.V1EndpointSlice, 'EndpointSlice', 'endpoints' | 'ports'>;
/** The EndpointSlices of `discovery.k8s.io/v1`. */
export const EndpointSlices = builtIn<EndpointSlice>(
  'discovery.k8s.io/v1',
  'EndpointSlice',
  'endpointslices',
  'Namespaced',
);

/** An object of {@link Ingresses}. */
export type Ingress = BuiltIn<models.V1Ingress, 'Ingress'>;
/** The Ingresses of `networking.k8s.io/v1`. */
export const Ingresses = builtIn<Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses', 'Namespaced');

/** An object of {@link IngressClasses}. */
export type IngressClass = BuiltIn<models.V1IngressClass, 'IngressClass'>;
/** The IngressClasses of `networking.k8s.io/v1`. */
export const IngressClasses = builtIn<IngressClass>(
  'networking.k8s.io/v1',
  'IngressClass',
  'ingressclasses',
  'Cluster',
);

/** An object of {@link IPAddresses}. */
export type IPAddress = BuiltIn<models.V1IPAddress, 'IPAddress'>;
/** The IPAddresses of `networking.k8s.io/v1`. */
export const IPAddresses = builtIn<IPAddress>('networking.k8s.io/v1', 'IPAddress', 'ipaddresses', 'Cluster');

/** An object of {@link NetworkPolicies}. */
export type NetworkPolicy = BuiltIn<models.V1NetworkPolicy, 'NetworkPolicy'>;
/** The NetworkPolicies of `networking.k8s.io/v1`. */
export const NetworkPolicies = builtIn<NetworkPolicy>(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  'networkpolicies',
  'Namespaced',
);

/** An object of {@link ServiceCIDRs}. */
export type ServiceCIDR = BuiltIn<models.V1ServiceCIDR, 'ServiceCIDR'>;
/** The ServiceCIDRs of `networking.k8s.io/v1`. */
export const ServiceCIDRs = builtIn<ServiceCIDR>('networking.k8s.io/v1', 'ServiceCIDR', 'servicecidrs', 'Cluster');
