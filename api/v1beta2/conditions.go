package v1beta2

// Condition types on every reconciled kind.
const (
	// ReadyCondition is true while the object is usable. Drift and throttling do not clear it.
	ReadyCondition = "Ready"
	// ReconcilingCondition is true while Drover is working towards the spec.
	ReconcilingCondition = "Reconciling"
	// StalledCondition is true while progress needs a person.
	StalledCondition = "Stalled"
	// PrincipalUsageAllowedCondition says whether the namespace may use the identity.
	PrincipalUsageAllowedCondition = "PrincipalUsageAllowed"
	// PrincipalCredentialRetrievedCondition says whether the identity gave working credentials for
	// the right account.
	PrincipalCredentialRetrievedCondition = "PrincipalCredentialRetrieved"
)

// Condition types on AWSCluster.
const (
	VpcReadyCondition                   = "VpcReady"
	SubnetsReadyCondition               = "SubnetsReady"
	InternetGatewayReadyCondition       = "InternetGatewayReady"
	NatGatewaysReadyCondition           = "NatGatewaysReady"
	RouteTablesReadyCondition           = "RouteTablesReady"
	ClusterSecurityGroupsReadyCondition = "ClusterSecurityGroupsReady"
	BastionHostReadyCondition           = "BastionHostReady"
	LoadBalancerReadyCondition          = "LoadBalancerReady"
	// LeftoversRemovedCondition appears during deletion. It covers stray instances and what
	// in-cluster controllers made.
	LeftoversRemovedCondition = "LeftoversRemoved"
)

// Condition types on AWSMachine.
const (
	InstanceReadyCondition       = "InstanceReady"
	SecurityGroupsReadyCondition = "SecurityGroupsReady"
	ELBAttachedCondition         = "ELBAttached"
	// BootstrapDataReadyCondition covers the copy of the bootstrap data that is kept in AWS: true
	// once it is stored, and again once it is removed after use.
	BootstrapDataReadyCondition = "BootstrapDataReady"
)

// Reasons that Drover chooses. When an AWS call fails, the reason is AWS's error code without its
// dots, such as AddressLimitExceeded.
const (
	ReadyReason        = "Ready"
	ProvisioningReason = "Provisioning"
	UpdatingReason     = "Updating"
	WaitingReason      = "Waiting"
	DeletingReason     = "Deleting"
	DeletedReason      = "Deleted"
	// FailedReason is for a failure that has no better name.
	FailedReason = "Failed"
	// InvalidConfigurationReason means that the spec does not fit what is in AWS.
	InvalidConfigurationReason = "InvalidConfiguration"
	// OwnershipConflictReason means that a resource with the needed name is somebody else's.
	OwnershipConflictReason = "OwnershipConflict"
	// AmbiguousMatchReason means that several resources match where one is needed.
	AmbiguousMatchReason = "AmbiguousMatch"
	// NotFoundReason means that a resource that is named in the spec, or that cannot be made again,
	// does not exist.
	NotFoundReason = "NotFound"
	// DeletionBlockedReason means that something Drover does not own is in the way.
	DeletionBlockedReason = "DeletionBlocked"

	WaitingForClusterReason               = "WaitingForCluster"
	WaitingForClusterInfrastructureReason = "WaitingForClusterInfrastructure"
	WaitingForBootstrapDataReason         = "WaitingForBootstrapData"
	WaitingForMachinesReason              = "WaitingForMachines"

	InstanceNotReadyReason   = "InstanceNotReady"
	InstanceStoppedReason    = "InstanceStopped"
	InstanceTerminatedReason = "InstanceTerminated"

	PrincipalUsageUnauthorizedReason         = "PrincipalUsageUnauthorized"
	SourcePrincipalUsageUnauthorizedReason   = "SourcePrincipalUsageUnauthorized"
	PrincipalCredentialRetrievalFailedReason = "PrincipalCredentialRetrievalFailed"
	IdentityNotFoundReason                   = "IdentityNotFound"
	InvalidIdentityReason                    = "InvalidIdentity"
	AccountChangedReason                     = "AccountChanged"
)
