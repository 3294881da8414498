package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// AWSManagedClusterSpec has nothing to set.
type AWSManagedClusterSpec struct {
	// ControlPlaneEndpoint is copied from the control plane.
	// +optional
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`
}

// AWSManagedClusterStatus mirrors the control plane.
type AWSManagedClusterStatus struct {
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

	// Initialization tells Cluster API that provisioning has finished.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// FailureDomains are copied from the control plane.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
}

// AWSManagedCluster stands for the infrastructure of an EKS cluster, all of which its AWSManagedControlPlane
// builds.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmanagedclusters,scope=Namespaced,categories=cluster-api,shortName=awsmc
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AWSManagedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec AWSManagedClusterSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status AWSManagedClusterStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the status conditions.
func (o *AWSManagedCluster) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the status conditions.
func (o *AWSManagedCluster) SetConditions(conditions []metav1.Condition) {
	o.Status.Conditions = conditions
}

// AWSManagedClusterList is a list of AWSManagedClusters.
// +kubebuilder:object:root=true
type AWSManagedClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSManagedCluster `json:"items"`
}

// AWSManagedClusterTemplateResource is the AWSManagedCluster to make.
type AWSManagedClusterTemplateResource struct {
	// +optional
	ObjectMeta TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// +optional
	Spec AWSManagedClusterSpec `json:"spec"`
}

// AWSManagedClusterTemplateSpec holds the template.
type AWSManagedClusterTemplateSpec struct {
	Template AWSManagedClusterTemplateResource `json:"template"`
}

// AWSManagedClusterTemplate is the pattern from which a ClusterClass makes AWSManagedClusters.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmanagedclustertemplates,scope=Namespaced,categories=cluster-api,shortName=awsmct
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AWSManagedClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec AWSManagedClusterTemplateSpec `json:"spec,omitempty"`
}

// AWSManagedClusterTemplateList is a list of AWSManagedClusterTemplates.
// +kubebuilder:object:root=true
type AWSManagedClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSManagedClusterTemplate `json:"items"`
}
