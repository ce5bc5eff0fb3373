# The rules are those of `server.rbacRules()`, split by where they apply. controller.test.ts fails if they differ.
apiVersion: v1
kind: Namespace
metadata:
  name: foo-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: foo-operator
  namespace: foo-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foo-operator
rules:
  - { apiGroups: [example.com], resources: [foos], verbs: [list, watch] }
  - { apiGroups: [example.com], resources: [foos/status], verbs: [patch] }
  # Some clusters ask for this before a child may block its owner's deletion.
  - { apiGroups: [example.com], resources: [foos/finalizers], verbs: [update] }
  # An apply is a `patch`, and also a `create` if the object is new.
  - { apiGroups: [''], resources: [configmaps, services], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [''], resources: [events], verbs: [create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: foo-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: foo-operator }
subjects:
  - { kind: ServiceAccount, name: foo-operator, namespace: foo-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: foo-operator
  namespace: foo-system
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: foo-operator
  namespace: foo-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: foo-operator }
subjects:
  - { kind: ServiceAccount, name: foo-operator, namespace: foo-system }
