package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// RetiringTaint is on a node group that is being replaced, once none of its nodes takes pods.
const RetiringTaint = "drover.infrastructure.cluster.x-k8s.io/retiring"

// ReplacementStrategy says who replaces a pool's nodes.
// +kubebuilder:validation:Enum=Native;Graceful
type ReplacementStrategy string

// The strategies.
const (
	// NativeReplacement leaves it to instance refresh or to EKS, which know nothing of long jobs.
	NativeReplacement ReplacementStrategy = "Native"
	// GracefulReplacement has Drover bring up new nodes first, and keep each old one until its protected pods end.
	GracefulReplacement ReplacementStrategy = "Graceful"
)

// NodeReplacement says how nodes leave a pool: when they are outdated, when it shrinks, and when it is deleted.
// +kubebuilder:validation:XValidation:rule="self.strategy == 'Graceful' || !has(self.maxSurge) && !has(self.deadline) && !has(self.protectUnsafeToEvict)",message="maxSurge, deadline and protectUnsafeToEvict need strategy Graceful"
type NodeReplacement struct {
	// Strategy is Native, which keeps AWS's own behaviour, or Graceful, which never evicts a protected pod.
	// +optional
	// +kubebuilder:default=Native
	Strategy ReplacementStrategy `json:"strategy,omitempty"`

	// MaxSurge is how many nodes may be added ahead of those that they replace, as a number or a percentage of the
	// replicas. Old nodes that a pod holds up do not count. The default is 100%.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^[1-9][0-9]{0,2}%$')",message="must be a number or a percentage, above zero"
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// Deadline is how long after its cordon a node is terminated, whatever still runs on it. The default is never.
	// +optional
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a duration above zero, such as 12h"
	Deadline *metav1.Duration `json:"deadline,omitempty"`

	// ProtectUnsafeToEvict also protects pods with cluster-autoscaler.kubernetes.io/safe-to-evict: "false". It is off
	// by default, because pods that never end carry that too.
	// +optional
	ProtectUnsafeToEvict bool `json:"protectUnsafeToEvict,omitempty"`
}

// IsGraceful may be called on nil.
func (r *NodeReplacement) IsGraceful() bool { return r != nil && r.Strategy == GracefulReplacement }
