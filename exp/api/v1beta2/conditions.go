package v1beta2

// Conditions of AWSManagedMachinePool.
const (
	// EKSNodegroupReadyCondition covers the node group itself.
	EKSNodegroupReadyCondition = "EKSNodegroupReady"
	// EKSNodegroupUpToDateCondition covers its size, settings, version and image.
	EKSNodegroupUpToDateCondition = "EKSNodegroupUpToDate"
	// EKSNodegroupHealthyCondition gives the health issues that EKS reports.
	EKSNodegroupHealthyCondition = "EKSNodegroupHealthy"
	// IAMNodegroupRolesReadyCondition covers the nodes' role.
	IAMNodegroupRolesReadyCondition = "IAMNodegroupRolesReady"
	// ASGReadyCondition covers the instances, tags and lifecycle hooks of its Auto Scaling group.
	ASGReadyCondition = "ASGReady"
	// LaunchTemplateReadyCondition covers the launch template, if there is one.
	LaunchTemplateReadyCondition = "LaunchTemplateReady"
	// PostLaunchTemplateUpdateOperationCondition says the same as EKSNodegroupUpToDate, if there is a launch
	// template.
	PostLaunchTemplateUpdateOperationCondition = "PostLaunchTemplateUpdateOperationSuccess"
)

// Conditions of AWSFargateProfile.
const (
	// EKSFargateProfileReadyCondition covers the profile itself.
	EKSFargateProfileReadyCondition = "EKSFargateProfileReady"
	// EKSFargateCreatingCondition is true until the profile is usable.
	EKSFargateCreatingCondition = "EKSFargateCreating"
	// EKSFargateDeletingCondition is true while it is being deleted.
	EKSFargateDeletingCondition = "EKSFargateDeleting"
	// IAMFargateRolesReadyCondition covers the pod execution role.
	IAMFargateRolesReadyCondition = "IAMFargateRolesReady"
)
