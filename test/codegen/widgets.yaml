apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgetpolicies.codegen.example.com
spec:
  group: codegen.example.com
  scope: Namespaced
  names:
    kind: WidgetPolicy
    plural: widgetpolicies
    shortNames: [wp]
  versions:
    - name: v1alpha1
      served: false
      storage: false
      schema:
        openAPIV3Schema: { type: object }
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: Use v1.
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: How widgets are made.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata: { type: object }
            spec:
              type: object
              required: [size]
              properties:
                size:
                  description: |
                    How large a widget is.

                    Large ones cost more.
                  type: string
                  enum: [small, large]
                replicas: { type: integer, default: 1 }
                note: { type: string, nullable: true }
                port:
                  x-kubernetes-int-or-string: true
                  anyOf: [{ type: integer }, { type: string }]
                limits:
                  type: object
                  additionalProperties: { type: number }
                grid:
                  type: array
                  items:
                    type: array
                    items: { type: boolean, nullable: true }
                anything: { x-kubernetes-preserve-unknown-fields: true }
                values:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    log-level: { type: string }
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                marker: { type: object }
            status:
              type: object
              properties:
                ready: { type: boolean }
