# An EKS cluster from the ClusterClass aws-eks. It needs Cluster API's feature gate ClusterTopology.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  topology:
    classRef:
      name: aws-eks
    version: "${KUBERNETES_VERSION}"
    workers:
      machineDeployments:
        - class: default-worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - {name: region, value: "${AWS_REGION}"}
      - {name: sshKeyName, value: "${AWS_SSH_KEY_NAME}"}
      - {name: workerMachineType, value: "${AWS_NODE_MACHINE_TYPE}"}
