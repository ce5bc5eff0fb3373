import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { clusterScoped, namespaced, type BuiltIn } from './define.js';

const AUTHORIZATION = 'authorization.k8s.io/v1';
const RBAC = 'rbac.authorization.k8s.io/v1';

/** An object of {@link SelfSubjectReviews}. */
export type SelfSubjectReview = BuiltIn<models.V1SelfSubjectReview, 'SelfSubjectReview'>;
/** The SelfSubjectReviews of `authentication.k8s.io/v1`. They can only be created. */
export const SelfSubjectReviews = clusterScoped<SelfSubjectReview>('authentication.k8s.io/v1', 'SelfSubjectReview');

/** An object of {@link TokenReviews}. */
export type TokenReview = BuiltIn<models.V1TokenReview, 'TokenReview'>;
/** The TokenReviews of `authentication.k8s.io/v1`. They can only be created. */
export const TokenReviews = clusterScoped<TokenReview>('authentication.k8s.io/v1', 'TokenReview');

/** An object of {@link LocalSubjectAccessReviews}. */
export type LocalSubjectAccessReview = BuiltIn<models.V1LocalSubjectAccessReview, 'LocalSubjectAccessReview'>;
/** The LocalSubjectAccessReviews of `authorization.k8s.io/v1`. They can only be created. */
export const LocalSubjectAccessReviews = namespaced<LocalSubjectAccessReview>(
  AUTHORIZATION,
  'LocalSubjectAccessReview',
);

/** An object of {@link SelfSubjectAccessReviews}. */
export type SelfSubjectAccessReview = BuiltIn<models.V1SelfSubjectAccessReview, 'SelfSubjectAccessReview'>;
/** The SelfSubjectAccessReviews of `authorization.k8s.io/v1`. They can only be created. */
export const SelfSubjectAccessReviews = clusterScoped<SelfSubjectAccessReview>(
  AUTHORIZATION,
  'SelfSubjectAccessReview',
);

/** An object of {@link SelfSubjectRulesReviews}. */
export type SelfSubjectRulesReview = BuiltIn<models.V1SelfSubjectRulesReview, 'SelfSubjectRulesReview'>;
/** The SelfSubjectRulesReviews of `authorization.k8s.io/v1`. They can only be created. */
export const SelfSubjectRulesReviews = clusterScoped<SelfSubjectRulesReview>(AUTHORIZATION, 'SelfSubjectRulesReview');

/** An object of {@link SubjectAccessReviews}. */
export type SubjectAccessReview = BuiltIn<models.V1SubjectAccessReview, 'SubjectAccessReview'>;
/** The SubjectAccessReviews of `authorization.k8s.io/v1`. They can only be created. */
export const SubjectAccessReviews = clusterScoped<SubjectAccessReview>(AUTHORIZATION, 'SubjectAccessReview');

/** An object of {@link CertificateSigningRequests}. */
export type CertificateSigningRequest = BuiltIn<models.V1CertificateSigningRequest, 'CertificateSigningRequest'>;
/** The CertificateSigningRequests of `certificates.k8s.io/v1`. */
export const CertificateSigningRequests = clusterScoped<CertificateSigningRequest>(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
);

/** An object of {@link ClusterRoles}. */
export type ClusterRole = BuiltIn<models.V1ClusterRole, 'ClusterRole', 'rules'>;
/** The ClusterRoles of `rbac.authorization.k8s.io/v1`. */
export const ClusterRoles = clusterScoped<ClusterRole>(RBAC, 'ClusterRole');

/** An object of {@link ClusterRoleBindings}. */
export type ClusterRoleBinding = BuiltIn<models.V1ClusterRoleBinding, 'ClusterRoleBinding'>;
/** The ClusterRoleBindings of `rbac.authorization.k8s.io/v1`. */
export const ClusterRoleBindings = clusterScoped<ClusterRoleBinding>(RBAC, 'ClusterRoleBinding');

/** An object of {@link Roles}. */
export type Role = BuiltIn<models.V1Role, 'Role', 'rules'>;
/** The Roles of `rbac.authorization.k8s.io/v1`. */
export const Roles = namespaced<Role>(RBAC, 'Role');

/** An object of {@link RoleBindings}. */
export type RoleBinding = BuiltIn<models.V1RoleBinding, 'RoleBinding'>;
/** The RoleBindings of `rbac.authorization.k8s.io/v1`. */
export const RoleBindings = namespaced<RoleBinding>(RBAC, 'RoleBinding');
