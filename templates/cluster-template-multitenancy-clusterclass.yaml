# The flavor simple-clusterclass, in the account of a role that only this namespace may use.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterRoleIdentity
metadata:
  name: "${NAMESPACE}.${CLUSTER_NAME}"
spec:
  roleARN: "${MULTI_TENANCY_ROLE_ARN}"
  allowedNamespaces:
    list: ["${NAMESPACE}"]
  sourceIdentityRef:
    kind: AWSClusterControllerIdentity
    name: default
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
  topology:
    classRef:
      name: aws-kubeadm
    version: "${KUBERNETES_VERSION}"
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT}
    workers:
      machineDeployments:
        - class: default-worker
          name: md-0
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      - {name: identityRef, value: {kind: AWSClusterRoleIdentity, name: "${NAMESPACE}.${CLUSTER_NAME}"}}
      - {name: region, value: "${AWS_REGION}"}
      - {name: sshKeyName, value: "${AWS_SSH_KEY_NAME}"}
      - {name: workerMachineType, value: "${AWS_NODE_MACHINE_TYPE}"}
      - {name: controlPlaneMachineType, value: "${AWS_CONTROL_PLANE_MACHINE_TYPE}"}
