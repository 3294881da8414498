package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/drover/drover/api/v1beta2"
)

// NodeadmConfigSpec holds the options of nodeadm.
type NodeadmConfigSpec struct {
	// Kubelet configures the kubelet.
	// +optional
	Kubelet *KubeletOptions `json:"kubelet,omitempty"`

	// Containerd configures containerd.
	// +optional
	Containerd *ContainerdOptions `json:"containerd,omitempty"`

	// FeatureGates are those of nodeadm.
	// +optional
	FeatureGates map[string]bool `json:"featureGates,omitempty"`

	// PreNodeadmCommands are shell commands that run before the kubelet starts.
	// +optional
	PreNodeadmCommands []string `json:"preNodeadmCommands,omitempty"`

	CloudInit `json:",inline"`
}

// KubeletOptions configure the kubelet.
type KubeletOptions struct {
	// Config is merged into its KubeletConfiguration.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`

	// Flags are added to its command line.
	// +optional
	Flags []string `json:"flags,omitempty"`
}

// ContainerdOptions configure containerd.
type ContainerdOptions struct {
	// Config is TOML that is merged into its configuration.
	// +optional
	Config string `json:"config,omitempty"`

	// BaseRuntimeSpec is merged into the OCI specification of every container.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	BaseRuntimeSpec *runtime.RawExtension `json:"baseRuntimeSpec,omitempty"`
}

// NodeadmConfig is bootstrap data for an image that has nodeadm, such as Amazon Linux 2023.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodeadmconfigs,scope=Namespaced,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.status.dataSecretName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeadmConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec NodeadmConfigSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status ConfigStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the status conditions.
func (o *NodeadmConfig) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the status conditions.
func (o *NodeadmConfig) SetConditions(conditions []metav1.Condition) {
	o.Status.Conditions = conditions
}

// NodeadmConfigList is a list of NodeadmConfigs.
// +kubebuilder:object:root=true
type NodeadmConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeadmConfig `json:"items"`
}

// GetStatus returns the status, to be filled in.
func (o *NodeadmConfig) GetStatus() *ConfigStatus { return &o.Status }

// NodeadmConfigTemplateResource is the NodeadmConfig to make.
type NodeadmConfigTemplateResource struct {
	// +optional
	ObjectMeta infrav1.TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// +optional
	Spec NodeadmConfigSpec `json:"spec"`
}

// NodeadmConfigTemplateSpec holds the template.
type NodeadmConfigTemplateSpec struct {
	Template NodeadmConfigTemplateResource `json:"template"`
}

// NodeadmConfigTemplate is the pattern from which NodeadmConfigs are made.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodeadmconfigtemplates,scope=Namespaced,categories=cluster-api,shortName=nodeadmct
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type NodeadmConfigTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec NodeadmConfigTemplateSpec `json:"spec,omitempty"`
}

// NodeadmConfigTemplateList is a list of NodeadmConfigTemplates.
// +kubebuilder:object:root=true
type NodeadmConfigTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeadmConfigTemplate `json:"items"`
}
