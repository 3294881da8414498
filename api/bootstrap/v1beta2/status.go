package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConfigStatus says where the bootstrap data is.
type ConfigStatus struct {
	// Conditions say what is ready, and what stands in the way.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// ObservedGeneration is the generation that this status describes. It is -1 until the first reconcile.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready mirrors the Ready condition.
	// +optional
	Ready bool `json:"ready"`

	// Initialization tells Cluster API that the data is there.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// DataSecretName names the Secret that holds it.
	// +optional
	DataSecretName *string `json:"dataSecretName,omitempty"`
}

// Initialization holds what turns true once, and stays so.
type Initialization struct {
	// DataSecretCreated is true once the Secret has been written.
	// +optional
	DataSecretCreated *bool `json:"dataSecretCreated,omitempty"`
}
