import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { clusterScoped, namespaced, type BuiltIn } from './define.js';

/** An object of {@link EndpointSlices}. */
export type EndpointSlice = BuiltIn<models.V1EndpointSlice, 'EndpointSlice', 'endpoints' | 'ports'>;
/** The EndpointSlices of `discovery.k8s.io/v1`. */
export const EndpointSlices = namespaced<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice');

/** An object of {@link Ingresses}. */
export type Ingress = BuiltIn<models.V1Ingress, 'Ingress'>;
/** The Ingresses of `networking.k8s.io/v1`. */
export const Ingresses = namespaced<Ingress>('networking.k8s.io/v1', 'Ingress');

/** An object of {@link IngressClasses}. */
export type IngressClass = BuiltIn<models.V1IngressClass, 'IngressClass'>;
/** The IngressClasses of `networking.k8s.io/v1`. */
export const IngressClasses = clusterScoped<IngressClass>('networking.k8s.io/v1', 'IngressClass');

/** An object of {@link IPAddresses}. */
export type IPAddress = BuiltIn<models.V1IPAddress, 'IPAddress'>;
/** The IPAddresses of `networking.k8s.io/v1`. */
export const IPAddresses = clusterScoped<IPAddress>('networking.k8s.io/v1', 'IPAddress');

/** An object of {@link NetworkPolicies}. */
export type NetworkPolicy = BuiltIn<models.V1NetworkPolicy, 'NetworkPolicy'>;
/** The NetworkPolicies of `networking.k8s.io/v1`. */
export const NetworkPolicies = namespaced<NetworkPolicy>('networking.k8s.io/v1', 'NetworkPolicy');

/** An object of {@link ServiceCIDRs}. */
export type ServiceCIDR = BuiltIn<models.V1ServiceCIDR, 'ServiceCIDR'>;
/** The ServiceCIDRs of `networking.k8s.io/v1`. */
export const ServiceCIDRs = clusterScoped<ServiceCIDR>('networking.k8s.io/v1', 'ServiceCIDR');
