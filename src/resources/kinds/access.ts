import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { builtIn, type BuiltIn } from './define.js';

/** An object of {@link SelfSubjectReviews}. */
export type SelfSubjectReview = BuiltIn<models.V1SelfSubjectReview, 'SelfSubjectReview'>;
/** The SelfSubjectReviews of `authentication.k8s.io/v1`. They can only be created. */
export const SelfSubjectReviews = builtIn<SelfSubjectReview>(
  'authentication.k8s.io/v1',
  'SelfSubjectReview',
  'selfsubjectreviews',
  'Cluster',
);

/** An object of {@link TokenReviews}. */
export type TokenReview = BuiltIn<models.V1TokenReview, 'TokenReview'>;
/** The TokenReviews of `authentication.k8s.io/v1`. They can only be created. */
export const TokenReviews = builtIn<TokenReview>('authentication.k8s.io/v1', 'TokenReview', 'tokenreviews', 'Cluster');

/** An object of {@link LocalSubjectAccessReviews}. */
export type LocalSubjectAccessReview = BuiltIn<models.V1LocalSubjectAccessReview, 'LocalSubjectAccessReview'>;
/** The LocalSubjectAccessReviews of `authorization.k8s.io/v1`. They can only be created. */
export const LocalSubjectAccessReviews = builtIn<LocalSubjectAccessReview>(
  'authorization.k8s.io/v1',
  'LocalSubjectAccessReview',
  'localsubjectaccessreviews',
  'Namespaced',
);

/** An object of {@link SelfSubjectAccessReviews}. */
export type SelfSubjectAccessReview = BuiltIn<models.V1SelfSubjectAccessReview, 'SelfSubjectAccessReview'>;
/** The SelfSubjectAccessReviews of `authorization.k8s.io/v1`. They can only be created. */
export const SelfSubjectAccessReviews = builtIn<SelfSubjectAccessReview>(
  'authorization.k8s.io/v1',
  'SelfSubjectAccessReview',
  'selfsubjectaccessreviews',
  'Cluster',
);

/** An object of {@link SelfSubjectRulesReviews}. */
export type SelfSubjectRulesReview = BuiltIn<models.V1SelfSubjectRulesReview, 'SelfSubjectRulesReview'>;
/** The SelfSubjectRulesReviews of `authorization.k8s.io/v1`. They can only be created. */
export const SelfSubjectRulesReviews = builtIn<SelfSubjectRulesReview>(
  'authorization.k8s.io/v1',
  'SelfSubjectRulesReview',
  'selfsubjectrulesreviews',
  'Cluster',
);

/** An object of {@link SubjectAccessReviews}. */
export type SubjectAccessReview = BuiltIn<models.V1SubjectAccessReview, 'SubjectAccessReview'>;
/** The SubjectAccessReviews of `authorization.k8s.io/v1`. They can only be created. */
export const SubjectAccessReviews = builtIn<SubjectAccessReview>(
  'authorization.k8s.io/v1',
  'SubjectAccessReview',
  'subjectaccessreviews',
  'Cluster',
);

/** An object of {@link CertificateSigningRequests}. */
export type CertificateSigningRequest = BuiltIn<models.V1CertificateSigningRequest, 'CertificateSigningRequest'>;
/** The CertificateSigningRequests of `certificates.k8s.io/v1`. */
export const CertificateSigningRequests = builtIn<CertificateSigningRequest>(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
  'certificatesigningrequests',
  'Cluster',
);

/** An object of {@link ClusterRoles}. */
export type ClusterRole = BuiltIn<models.V1ClusterRole, 'ClusterRole', 'rules'>;
/** The ClusterRoles of `rbac.authorization.k8s.io/v1`. */
export const ClusterRoles = builtIn<ClusterRole>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRole',
  'clusterroles',
  'Cluster',
);

/** An object of {@link ClusterRoleBindings}. */
export type ClusterRoleBinding = BuiltIn<models.V1ClusterRoleBinding, 'ClusterRoleBinding'>;
/** The ClusterRoleBindings of `rbac.authorization.k8s.io/v1`. */
export const ClusterRoleBindings = builtIn<ClusterRoleBinding>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
  'clusterrolebindings',
  'Cluster',
);

/** An object of {@link Roles}. */
export type Role = BuiltIn<models.V1Role, 'Role', 'rules'>;
/** The Roles of `rbac.authorization.k8s.io/v1`. */
export const Roles = builtIn<Role>('rbac.authorization.k8s.io/v1', 'Role', 'roles', 'Namespaced');

/** An object of {@link RoleBindings}. */
export type RoleBinding = BuiltIn<models.V1RoleBinding, 'RoleBinding'>;
/** The RoleBindings of `rbac.authorization.k8s.io/v1`. */
export const RoleBindings = builtIn<RoleBinding>(
  'rbac.authorization.k8s.io/v1',
  'RoleBinding',
  'rolebindings',
  'Namespaced',
);
