package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ImageStatus describes the image of a machine, or the one that a pool launches.
type ImageStatus struct {
	// ID is the AMI's or, where EKS chooses the image, its release.
	// +optional
	ID string `json:"id,omitempty"`

	// Created is when it was made, if AWS says.
	// +optional
	Created metav1.Time `json:"created,omitempty,omitzero"`
}
