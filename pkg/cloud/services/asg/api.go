// Package asg follows the Auto Scaling group that EKS makes for a node group, and keeps its tags and hooks.
package asg

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/drover/drover/pkg/cloud/permission"
)

// API is the part of Auto Scaling with which the service writes.
type API interface {
	CreateOrUpdateTags(context.Context, *autoscaling.CreateOrUpdateTagsInput, ...func(*autoscaling.Options)) (*autoscaling.CreateOrUpdateTagsOutput, error)
	DeleteLifecycleHook(context.Context, *autoscaling.DeleteLifecycleHookInput, ...func(*autoscaling.Options)) (*autoscaling.DeleteLifecycleHookOutput, error)
	DeleteTags(context.Context, *autoscaling.DeleteTagsInput, ...func(*autoscaling.Options)) (*autoscaling.DeleteTagsOutput, error)
	PutLifecycleHook(context.Context, *autoscaling.PutLifecycleHookInput, ...func(*autoscaling.Options)) (*autoscaling.PutLifecycleHookOutput, error)
}

// Permissions returns what the service needs from IAM. EKS makes the groups without our tags.
func Permissions() []permission.Grant {
	return []permission.Grant{
		{Name: "AdjustNodeGroups", Actions: permission.Methods[API]("autoscaling"), Resources: []string{"autoscaling:*:*:autoScalingGroup:*:autoScalingGroupName/eks-*"}},
		{
			Name: "PassHookRoles", Actions: []string{"iam:PassRole"}, Resources: []string{"iam::*:role/*"},
			Condition: permission.Condition{"StringEquals": {"iam:PassedToService": {"autoscaling.amazonaws.com"}}},
		},
	}
}
