package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/drover/drover/api/v1beta2"
)

// AWSMachinePoolTemplateResource describes the pools that are made from a template.
type AWSMachinePoolTemplateResource struct {
	// +optional
	ObjectMeta infrav1.TemplateMetadata `json:"metadata,omitempty,omitzero"`
	Spec       AWSMachinePoolSpec       `json:"spec"`
}

// AWSMachinePoolTemplateSpec holds the template.
type AWSMachinePoolTemplateSpec struct {
	Template AWSMachinePoolTemplateResource `json:"template"`
}

// AWSMachinePoolTemplate lets a ClusterClass make AWSMachinePools.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmachinepooltemplates,scope=Namespaced,categories=cluster-api,shortName=awsmpt
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
type AWSMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AWSMachinePoolTemplateSpec `json:"spec"`
}

// AWSMachinePoolTemplateList is a list of AWSMachinePoolTemplates.
// +kubebuilder:object:root=true
type AWSMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSMachinePoolTemplate `json:"items"`
}

// AWSManagedMachinePoolTemplateResource describes the pools that are made from a template.
type AWSManagedMachinePoolTemplateResource struct {
	// +optional
	ObjectMeta infrav1.TemplateMetadata  `json:"metadata,omitempty,omitzero"`
	Spec       AWSManagedMachinePoolSpec `json:"spec"`
}

// AWSManagedMachinePoolTemplateSpec holds the template.
type AWSManagedMachinePoolTemplateSpec struct {
	Template AWSManagedMachinePoolTemplateResource `json:"template"`
}

// AWSManagedMachinePoolTemplate lets a ClusterClass make AWSManagedMachinePools.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=awsmanagedmachinepooltemplates,scope=Namespaced,categories=cluster-api,shortName=awsmmpt
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
type AWSManagedMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AWSManagedMachinePoolTemplateSpec `json:"spec"`
}

// AWSManagedMachinePoolTemplateList is a list of AWSManagedMachinePoolTemplates.
// +kubebuilder:object:root=true
type AWSManagedMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSManagedMachinePoolTemplate `json:"items"`
}
