# A cluster, with other things in between.
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: prod, labels: &labels {team: café}}
spec:
  paused: no
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster, name: prod}
---
--- # nothing here
apiVersion: apps/v1
kind: Deployment
metadata: {name: "${NOT_OURS}"}
---
apiVersion: v1
kind: List
items:
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSCluster
    metadata:
      name: prod
    spec:
      region: us-east-1 # ${ONLY_A_COMMENT}
      network:
        subnets:
          - id: a
          - id: b
            isPublic: true
  - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfig
    metadata: {name: prod}
    spec:
      preKubeadmCommands:
        - |
          ---
          echo ${HOSTNAME}
