# Kustomize does not know these kinds, so their references carry the prefix already.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned-issuer
  namespace: system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: serving-cert
  namespace: system
spec:
  secretName: capa-webhook-service-cert
  dnsNames:
    - capa-webhook-service.capa-system.svc
    - capa-webhook-service.capa-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capa-selfsigned-issuer
