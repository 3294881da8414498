package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// TemplateMetadata holds the labels and annotations of objects made from a template. Unlike Cluster
// API's type it may be empty, as it often is in exported manifests.
type TemplateMetadata struct {
	// Labels are copied to each object.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are copied to each object.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ObjectMeta converts to Cluster API's type.
func (m TemplateMetadata) ObjectMeta() clusterv1.ObjectMeta {
	return clusterv1.ObjectMeta{Labels: m.Labels, Annotations: m.Annotations}
}

// AWSClusterTemplateResource is the AWSCluster to make.
type AWSClusterTemplateResource struct {
	// +optional
	ObjectMeta TemplateMetadata `json:"metadata,omitempty,omitzero"`
	Spec       AWSClusterSpec   `json:"spec"`
}

// AWSClusterTemplateSpec holds the template.
type AWSClusterTemplateSpec struct {
	Template AWSClusterTemplateResource `json:"template"`
}

// AWSClusterTemplate is the pattern from which a ClusterClass makes AWSClusters. Its spec cannot be
// changed.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsclustertemplates,scope=Namespaced,categories=cluster-api,shortName=awsct
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Region",type=string,JSONPath=`.spec.template.spec.region`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AWSClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec AWSClusterTemplateSpec `json:"spec,omitempty"`
}

// AWSClusterTemplateList is a list of AWSClusterTemplates.
// +kubebuilder:object:root=true
type AWSClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSClusterTemplate `json:"items"`
}

// AWSMachineTemplateResource is the AWSMachine to make.
type AWSMachineTemplateResource struct {
	// +optional
	ObjectMeta TemplateMetadata `json:"metadata,omitempty,omitzero"`
	Spec       AWSMachineSpec   `json:"spec"`
}

// AWSMachineTemplateSpec holds the template.
type AWSMachineTemplateSpec struct {
	Template AWSMachineTemplateResource `json:"template"`
}

// Architecture is a processor architecture, as Kubernetes names it.
// +kubebuilder:validation:Enum=amd64;arm64
type Architecture string

// The architectures that EC2 offers for Linux.
const (
	ArchitectureAmd64 Architecture = "amd64"
	ArchitectureArm64 Architecture = "arm64"
)

// OperatingSystem is a node's operating system.
// +kubebuilder:validation:Enum=linux;windows
type OperatingSystem string

// The operating systems of nodes.
const (
	OperatingSystemLinux   OperatingSystem = "linux"
	OperatingSystemWindows OperatingSystem = "windows"
)

// NodeInfo describes the nodes that a template gives.
type NodeInfo struct {
	// Architecture follows from the instance type.
	// +optional
	Architecture Architecture `json:"architecture,omitempty"`

	// OperatingSystem follows from the AMI.
	// +optional
	OperatingSystem OperatingSystem `json:"operatingSystem,omitempty"`
}

// AWSMachineTemplateStatus lets the cluster autoscaler scale up from zero.
type AWSMachineTemplateStatus struct {
	// Capacity is the CPU, memory and GPUs of the instance type.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// NodeInfo describes the nodes that the template gives.
	// +optional
	NodeInfo *NodeInfo `json:"nodeInfo,omitempty"`

	// Conditions hold Ready, which says whether the instance type could be looked up.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AWSMachineTemplate is the pattern from which AWSMachines are made. Its spec cannot be changed.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmachinetemplates,scope=Namespaced,categories=cluster-api,shortName=awsmt
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.template.spec.instanceType`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.capacity.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.capacity.memory`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AWSMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec AWSMachineTemplateSpec `json:"spec,omitempty"`
	// +optional
	Status AWSMachineTemplateStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the status conditions.
func (t *AWSMachineTemplate) GetConditions() []metav1.Condition { return t.Status.Conditions }

// SetConditions replaces the status conditions.
func (t *AWSMachineTemplate) SetConditions(conditions []metav1.Condition) {
	t.Status.Conditions = conditions
}

// AWSMachineTemplateList is a list of AWSMachineTemplates.
// +kubebuilder:object:root=true
type AWSMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSMachineTemplate `json:"items"`
}
