---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    cluster.x-k8s.io/v1beta2: v1beta2
  name: awsmanagedclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AWSManagedClusterTemplate
    listKind: AWSManagedClusterTemplateList
    plural: awsmanagedclustertemplates
    shortNames:
    - awsmct
    singular: awsmanagedclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: AWSManagedClusterTemplate is the pattern from which a ClusterClass
          makes AWSManagedClusters.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: AWSManagedClusterTemplateSpec holds the template.
            properties:
              template:
                description: AWSManagedClusterTemplateResource is the AWSManagedCluster
                  to make.
                properties:
                  metadata:
                    description: |-
                      TemplateMetadata holds the labels and annotations of objects made from a template. Unlike Cluster
                      API's type it may be empty, as it often is in exported manifests.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are copied to each object.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are copied to each object.
                        type: object
                    type: object
                  spec:
                    description: AWSManagedClusterSpec has nothing to set.
                    properties:
                      controlPlaneEndpoint:
                        description: ControlPlaneEndpoint is copied from the control
                          plane.
                        properties:
                          host:
                            description: Host is a DNS name or an IP address.
                            maxLength: 512
                            type: string
                          port:
                            description: Port is a TCP port.
                            format: int32
                            maximum: 65535
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
