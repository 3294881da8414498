# Drover adds its label to each object, and the image to the DaemonSet, which must come last.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: aws-cloud-controller-manager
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
  - {kind: ServiceAccount, name: aws-cloud-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: aws-cloud-controller-manager
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, name: aws-cloud-controller-manager, namespace: kube-system}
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
      serviceAccountName: aws-cloud-controller-manager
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
          args:
            - --cloud-provider=aws
            - --cloud-config=/etc/cloud/config
            - --configure-cloud-routes=false
            - --use-service-account-credentials=true
          resources:
            requests:
              cpu: 100m
          volumeMounts:
            - {name: config, mountPath: /etc/cloud, readOnly: true}
      volumes:
        - name: config
          downwardAPI:
            items:
              - path: config
                fieldRef:
                  fieldPath: metadata.annotations['drover.infrastructure.cluster.x-k8s.io/cloud-config']
