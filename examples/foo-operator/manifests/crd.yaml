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
        - { name: URL, type: string, jsonPath: .status.url }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: Runs an image as a web service.
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                # It is also the name of a Service.
                name: { type: string, maxLength: 63, pattern: '^[a-z][a-z0-9-]*$' }
            spec:
              type: object
              required: [image]
              properties:
                image: { description: The image to run., type: string, minLength: 1 }
                replicas: { description: How many pods to run., type: integer, format: int32, minimum: 0, default: 1 }
                migrate:
                  description: A command that has to succeed in each new image before that is rolled out.
                  type: array
                  items: { type: string }
                host: { description: The host of an Ingress., type: string, minLength: 1 }
                files:
                  description: What the pods find in /etc/foo.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, text]
                    properties:
                      name: { type: string }
                      text: { type: string }
            status:
              type: object
              properties:
                url: { description: 'Where it is served, if it has a host.', type: string }
                observedGeneration: { type: integer }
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
