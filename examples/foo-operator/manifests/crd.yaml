apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: foos.example.com
spec:
  group: example.com
  names: { kind: Foo, plural: foos }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Available, type: integer, jsonPath: .status.availableReplicas }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: Runs an image, and lists it in the operator's catalog.
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                # The name becomes the value of a label.
                name: { type: string, maxLength: 63 }
            spec:
              type: object
              required: [image]
              properties:
                image: { description: The image to run., type: string, minLength: 1 }
                replicas: { description: How many pods to run., type: integer, format: int32, minimum: 0, default: 1 }
            status:
              type: object
              properties:
                availableReplicas: { description: How many pods are available., type: integer }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ['True', 'False', Unknown] }
                      reason: { type: string }
                      message: { type: string }
                      lastTransitionTime: { type: string, format: date-time }
                      observedGeneration: { type: integer }
