package v1beta2

import (
	infrav1 "github.com/drover/drover/api/v1beta2"
)

// OIDCIdentityProviderConfig is an outside OpenID Connect provider.
type OIDCIdentityProviderConfig struct {
	// IdentityProviderConfigName is its name in EKS.
	IdentityProviderConfigName string `json:"identityProviderConfigName"`

	// IssuerURL starts with https://.
	IssuerURL string `json:"issuerUrl"`

	// ClientID is the audience of its tokens.
	ClientID string `json:"clientId"`

	// UsernameClaim holds the user's name. The default is sub.
	// +optional
	UsernameClaim *string `json:"usernameClaim,omitempty"`

	// UsernamePrefix goes before each user's name.
	// +optional
	UsernamePrefix *string `json:"usernamePrefix,omitempty"`

	// GroupsClaim holds the user's groups.
	// +optional
	GroupsClaim *string `json:"groupsClaim,omitempty"`

	// GroupsPrefix goes before each group's name.
	// +optional
	GroupsPrefix *string `json:"groupsPrefix,omitempty"`

	// RequiredClaims must all be in a token.
	// +optional
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`

	// Tags go on the configuration.
	// +optional
	Tags infrav1.Tags `json:"tags,omitempty"`
}

// IdentityProviderStatus describes an outside provider.
type IdentityProviderStatus struct {
	// ARN is that of its configuration.
	// +optional
	ARN string `json:"arn,omitempty"`

	// Status is as EKS gives it.
	// +optional
	Status string `json:"status,omitempty"`
}

// OIDCProviderStatus describes the cluster's own provider in IAM.
type OIDCProviderStatus struct {
	// ARN names it.
	// +optional
	ARN string `json:"arn,omitempty"`

	// TrustPolicy is a pattern for the trust policy of a service account's role.
	// +optional
	TrustPolicy string `json:"trustPolicy,omitempty"`
}

// PodIdentityAssociation gives an IAM role to the pods of a service account.
type PodIdentityAssociation struct {
	// ServiceAccountNamespace is the service account's namespace.
	// +kubebuilder:validation:MinLength=1
	ServiceAccountNamespace string `json:"serviceAccountNamespace"`

	// ServiceAccountName is its name.
	// +kubebuilder:validation:MinLength=1
	ServiceAccountName string `json:"serviceAccountName"`

	// RoleARN is a role in the cluster's account that trusts pods.eks.amazonaws.com.
	// +kubebuilder:validation:MinLength=20
	RoleARN string `json:"roleARN"`

	// TargetRoleARN is a further role, in any account, that EKS assumes with the first.
	// +optional
	TargetRoleARN string `json:"targetRoleARN,omitempty"`
}
