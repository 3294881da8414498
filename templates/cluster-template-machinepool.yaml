# The default template, with an Auto Scaling group for workers. It needs the feature gate MachinePool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
  labels:
    cloud-controller: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AWSCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: "${CLUSTER_NAME}-control-plane"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  region: "${AWS_REGION}"
  sshKeyName: "${AWS_SSH_KEY_NAME}"
  controlPlaneLoadBalancer:
    loadBalancerType: nlb
    healthCheckProtocol: HTTPS
    crossZoneLoadBalancing: true
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: "${KUBERNETES_VERSION}"
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachineTemplate
        name: "${CLUSTER_NAME}-control-plane"
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - name: cloud-provider
            value: external
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-control-plane"
spec:
  template:
    spec:
      instanceType: "${AWS_CONTROL_PLANE_MACHINE_TYPE}"
      iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: "${CLUSTER_NAME}-mp-0"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: "${KUBERNETES_VERSION}"
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfig
          name: "${CLUSTER_NAME}-mp-0"
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AWSMachinePool
        name: "${CLUSTER_NAME}-mp-0"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachinePool
metadata:
  name: "${CLUSTER_NAME}-mp-0"
spec:
  minSize: 0
  maxSize: ${AWS_POOL_MAX_SIZE:=200}
  awsLaunchTemplate:
    instanceType: "${AWS_NODE_MACHINE_TYPE}"
    iamInstanceProfile: nodes.cluster-api-provider-aws.sigs.k8s.io
    sshKeyName: "${AWS_SSH_KEY_NAME}"
  nodeReplacement:
    strategy: Graceful
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: "${CLUSTER_NAME}-mp-0"
spec:
  joinConfiguration:
    nodeRegistration:
      name: "{{ ds.meta_data.local_hostname }}"
      kubeletExtraArgs:
        - name: cloud-provider
          value: external
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: "${CLUSTER_NAME}-cloud-controller"
spec:
  strategy: Reconcile
  clusterSelector:
    matchLabels:
      cloud-controller: "${CLUSTER_NAME}"
  resources:
    - kind: ConfigMap
      name: "${CLUSTER_NAME}-cloud-controller"
---
# Nodes get their provider ID from this controller. Keep its minor version equal to the cluster's.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "${CLUSTER_NAME}-cloud-controller"
data:
  manifests.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: cloud-controller-manager
      namespace: kube-system
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: aws-cloud-controller-manager
    rules:
      - {apiGroups: [""], resources: [nodes], verbs: ["*"]}
      - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
      - {apiGroups: [""], resources: [events], verbs: [create, patch, update]}
      - {apiGroups: [""], resources: [services, services/status], verbs: [list, watch, patch, update]}
      - {apiGroups: [""], resources: [serviceaccounts], verbs: [create, get, list, watch]}
      - {apiGroups: [""], resources: [serviceaccounts/token], verbs: [create]}
      - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, update]}
      - {apiGroups: [""], resources: [endpoints], verbs: [create, get, list, watch, update]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, list, watch, update]}
      - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
      - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: aws-cloud-controller-manager
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aws-cloud-controller-manager}
    subjects:
      - {kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: aws-cloud-controller-manager-authentication
      namespace: kube-system
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
    subjects:
      - {kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: aws-cloud-controller-manager
      namespace: kube-system
    spec:
      selector:
        matchLabels:
          k8s-app: aws-cloud-controller-manager
      template:
        metadata:
          labels:
            k8s-app: aws-cloud-controller-manager
        spec:
          serviceAccountName: cloud-controller-manager
          priorityClassName: system-node-critical
          hostNetwork: true
          nodeSelector:
            node-role.kubernetes.io/control-plane: ""
          tolerations:
            - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists, effect: NoSchedule}
            - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
            - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule}
          containers:
            - name: aws-cloud-controller-manager
              image: registry.k8s.io/provider-aws/cloud-controller-manager:${AWS_CCM_VERSION:=v1.34.0}
              args:
                - --cloud-provider=aws
                - --configure-cloud-routes=false
                - --use-service-account-credentials=true
              resources:
                requests:
                  cpu: 100m
