package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Upgrade controls how a change of spec.version is carried out.
type Upgrade struct {
	// Paused starts no further step. One that has begun is finished, and all else goes on as usual.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// RollbackFrom allows spec.version to be lowered by one minor version from this one, such as 1.34. EKS allows that
	// for seven days after an upgrade.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^v?1[.][1-9][0-9]{0,3}([.][0-9]+)?$')",message="must be such as 1.34, v1.34 or v1.34.2"
	RollbackFrom string `json:"rollbackFrom,omitempty"`

	// RollbackTimeoutMinutes is when EKS cancels a rollback that has not ended. Its default is 720.
	// +optional
	// +kubebuilder:validation:Minimum=120
	// +kubebuilder:validation:Maximum=10080
	RollbackTimeoutMinutes int32 `json:"rollbackTimeoutMinutes,omitempty"`
}

// UpgradeStatus describes an upgrade or a rollback for as long as it lasts.
type UpgradeStatus struct {
	// From is the minor version at which it began.
	// +optional
	From string `json:"from,omitempty"`

	// To is its target.
	// +optional
	To string `json:"to,omitempty"`

	// NodeVersion is set while the pools that follow the cluster are to move to it.
	// +optional
	NodeVersion string `json:"nodeVersion,omitempty"`

	// Steps are in order.
	// +optional
	// +listType=atomic
	Steps []UpgradeStep `json:"steps,omitempty"`
}

// UpgradeComponent is the part of a cluster that a step changes.
// +kubebuilder:validation:Enum=ControlPlane;Addons;Nodes
type UpgradeComponent string

// The components.
const (
	ControlPlaneComponent UpgradeComponent = "ControlPlane"
	AddonsComponent       UpgradeComponent = "Addons"
	NodesComponent        UpgradeComponent = "Nodes"
)

// StepState says how far a step is.
// +kubebuilder:validation:Enum=Done;Current;Pending
type StepState string

// The states.
const (
	StepDone    StepState = "Done"
	StepCurrent StepState = "Current"
	StepPending StepState = "Pending"
)

// UpgradeStep takes one component to one minor version.
type UpgradeStep struct {
	// Component is what it changes.
	Component UpgradeComponent `json:"component"`

	// Version is the Kubernetes version.
	Version string `json:"version"`

	// State is Current for one step, also while that is held or paused.
	State StepState `json:"state"`
}

// Support holds the ends of EKS's support for a version.
type Support struct {
	// Standard is when the higher price of extended support begins.
	// +optional
	Standard metav1.Time `json:"standard,omitempty,omitzero"`

	// Extended is left out if the cluster's upgrade policy has EKS upgrade it before that.
	// +optional
	Extended metav1.Time `json:"extended,omitempty,omitzero"`
}
