apiVersion: v1
kind: Namespace
metadata:
  name: deploy-example
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: features.deploy.example.com
spec:
  group: deploy.example.com
  scope: Namespaced
  names: { kind: Feature, plural: features }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                enabled: { type: boolean }
