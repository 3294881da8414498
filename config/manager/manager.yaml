apiVersion: v1
kind: Namespace
metadata:
  name: system
---
apiVersion: v1
kind: Secret
metadata:
  name: manager-bootstrap-credentials
  namespace: system
type: Opaque
data:
  credentials: ${AWS_B64ENCODED_CREDENTIALS}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    control-plane: capa-controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/provider: infrastructure-aws
      control-plane: capa-controller-manager
  template:
    metadata:
      labels:
        cluster.x-k8s.io/provider: infrastructure-aws
        control-plane: capa-controller-manager
    spec:
      serviceAccountName: controller-manager
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - key: ${K8S_CP_LABEL:=node-role.kubernetes.io/control-plane}
          effect: NoSchedule
      containers:
        - name: manager
          image: localhost/drover:dev
          args:
            - --leader-elect
            - --feature-gates=EKS=${CAPA_EKS:=true},EKSEnableIAM=${CAPA_EKS_IAM:=false},EKSAllowAddRoles=${CAPA_EKS_ADD_ROLES:=false},EKSFargate=${EXP_EKS_FARGATE:=false},MachinePool=${EXP_MACHINE_POOL:=false},MachinePoolMachines=${EXP_MACHINE_POOL_MACHINES:=false},EventBridgeInstanceState=${EVENT_BRIDGE_INSTANCE_STATE:=false},BootstrapFormatIgnition=${EXP_BOOTSTRAP_FORMAT_IGNITION:=false},AlternativeGCStrategy=${ALTERNATIVE_GC_STRATEGY:=false},ROSA=${EXP_ROSA:=false},AutoControllerIdentityCreator=${AUTO_CONTROLLER_IDENTITY_CREATOR:=true},ExternalResourceGC=${EXTERNAL_RESOURCE_GC:=true},TagUnmanagedNetworkResources=${TAG_UNMANAGED_NETWORK_RESOURCES:=true}
            - --v=${CAPA_LOGLEVEL:=0}
            - --diagnostics-address=${CAPA_DIAGNOSTICS_ADDRESS:=:8443}
            - --insecure-diagnostics=${CAPA_INSECURE_DIAGNOSTICS:=false}
          env:
            - name: AWS_SHARED_CREDENTIALS_FILE
              value: /home/.aws/credentials
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: webhook-server
              containerPort: 9443
            - name: healthz
              containerPort: 9440
            - name: metrics
              containerPort: 8443
          readinessProbe:
            httpGet:
              path: /readyz
              port: healthz
          livenessProbe:
            httpGet:
              path: /healthz
              port: healthz
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: cert
              mountPath: /tmp/k8s-webhook-server/serving-certs
              readOnly: true
            - name: credentials
              mountPath: /home/.aws
              readOnly: true
      volumes:
        - name: cert
          secret:
            secretName: capa-webhook-service-cert
        - name: credentials
          secret:
            secretName: manager-bootstrap-credentials
