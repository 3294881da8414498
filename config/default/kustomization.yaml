# The names are those of an existing AWS provider's installation, so that RBAC, IRSA trust policies and
# monitoring that refer to them keep working.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capa-system
namePrefix: capa-
labels:
  - pairs:
      cluster.x-k8s.io/provider: infrastructure-aws
resources:
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
  - ../certmanager
