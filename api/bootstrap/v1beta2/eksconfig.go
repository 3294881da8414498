package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/drover/drover/api/v1beta2"
)

// EKSConfigSpec holds the options of bootstrap.sh.
type EKSConfigSpec struct {
	// KubeletExtraArgs are flags of the kubelet, without their dashes.
	// +optional
	KubeletExtraArgs map[string]string `json:"kubeletExtraArgs,omitempty"`

	// ContainerRuntime is such as containerd.
	// +optional
	ContainerRuntime *string `json:"containerRuntime,omitempty"`

	// DNSClusterIP is the address of the cluster's DNS. It defaults to the tenth of the Services' range.
	// +optional
	DNSClusterIP *string `json:"dnsClusterIP,omitempty"`

	// DockerConfigJSON is the content of Docker's daemon.json.
	// +optional
	DockerConfigJSON *string `json:"dockerConfigJson,omitempty"`

	// APIRetryAttempts is how often the script tries a call to AWS.
	// +optional
	APIRetryAttempts *int32 `json:"apiRetryAttempts,omitempty"`

	// PauseContainer says where the pause image is.
	// +optional
	PauseContainer *PauseContainer `json:"pauseContainer,omitempty"`

	// UseMaxPods limits the pods to what the instance type has addresses for.
	// +optional
	UseMaxPods *bool `json:"useMaxPods,omitempty"`

	// ServiceIPV6Cidr is the range of Services in an IPv6 cluster. The default is the one that EKS has chosen.
	// +optional
	ServiceIPV6Cidr *string `json:"serviceIPV6Cidr,omitempty"`

	// PreBootstrapCommands are shell commands that run before the script.
	// +optional
	PreBootstrapCommands []string `json:"preBootstrapCommands,omitempty"`

	// PostBootstrapCommands run after it.
	// +optional
	PostBootstrapCommands []string `json:"postBootstrapCommands,omitempty"`

	// BootstrapCommandOverride is a shell command that takes the place of /etc/eks/bootstrap.sh, and gets its
	// arguments.
	// +optional
	BootstrapCommandOverride *string `json:"boostrapCommandOverride,omitempty"`

	CloudInit `json:",inline"`
}

// PauseContainer is an image in ECR.
type PauseContainer struct {
	// AccountNumber is the account that has it.
	AccountNumber string `json:"accountNumber"`

	// Version is its tag.
	Version string `json:"version"`
}

// EKSConfig is bootstrap data for an image that has /etc/eks/bootstrap.sh, such as Amazon Linux 2.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=eksconfigs,scope=Namespaced,categories=cluster-api,shortName=eksc
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.status.dataSecretName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type EKSConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec EKSConfigSpec `json:"spec,omitempty"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status ConfigStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the status conditions.
func (o *EKSConfig) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the status conditions.
func (o *EKSConfig) SetConditions(conditions []metav1.Condition) { o.Status.Conditions = conditions }

// EKSConfigList is a list of EKSConfigs.
// +kubebuilder:object:root=true
type EKSConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EKSConfig `json:"items"`
}

// GetStatus returns the status, to be filled in.
func (o *EKSConfig) GetStatus() *ConfigStatus { return &o.Status }

// EKSConfigTemplateResource is the EKSConfig to make.
type EKSConfigTemplateResource struct {
	// +optional
	ObjectMeta infrav1.TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// +optional
	Spec EKSConfigSpec `json:"spec"`
}

// EKSConfigTemplateSpec holds the template.
type EKSConfigTemplateSpec struct {
	Template EKSConfigTemplateResource `json:"template"`
}

// EKSConfigTemplate is the pattern from which EKSConfigs are made.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=eksconfigtemplates,scope=Namespaced,categories=cluster-api,shortName=eksct
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta2"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type EKSConfigTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec EKSConfigTemplateSpec `json:"spec,omitempty"`
}

// EKSConfigTemplateList is a list of EKSConfigTemplates.
// +kubebuilder:object:root=true
type EKSConfigTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EKSConfigTemplate `json:"items"`
}
