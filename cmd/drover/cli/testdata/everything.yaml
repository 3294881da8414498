apiVersion: bootstrap.aws.infrastructure.cluster.x-k8s.io/v1beta1
kind: AWSIAMConfiguration
spec:
  namePrefix: acme-
  nameSuffix: ""
  stackName: acme
  stackTags: {team: platform}
  allowAssumeRole: true
  secureSecretBackends: [secrets-manager, ssm-parameter-store]
  clusterAPIControllers:
    allowedEC2InstanceProfiles: [acme-*]
    trustStatements:
    - Effect: Allow
      Action: sts:AssumeRoleWithWebIdentity
      Principal: {Federated: "arn:aws:iam::111122223333:oidc-provider/oidc.example.com"}
      Condition:
        StringEquals: {"oidc.example.com:sub": "system:serviceaccount:capa-system:capa-controller-manager"}
  controlPlane:
    enableCSIPolicy: true
    path: /kubernetes/
  nodes:
    tags: {note: "yes: no"}
    extraStatements:
    - {Effect: Allow, Action: ["s3:GetObject"], Resource: "arn:aws:s3:::acme/*"}
  eks:
    enableUserEKSConsolePolicy: true
    managedMachinePool: {disable: false}
    fargate: {disable: false}
  bootstrapUser:
    enable: true
