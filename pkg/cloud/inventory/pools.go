package inventory

import (
	"context"
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/cloud/awserr"
)

type poolAnswers struct {
	groups    answer[[]asgtypes.AutoScalingGroup]
	templates answer[[]ec2types.LaunchTemplate]
	versions  table[*ec2types.LaunchTemplateVersion]
	hooks     table[[]asgtypes.LifecycleHook]
}

func (v *View) bindPools() {
	v.ScalingGroups.bind(v, &v.region.pools.groups,
		func(r asgtypes.AutoScalingGroup) (_, _ *string) { return r.AutoScalingGroupName, nil },
		func(ctx context.Context, names []string) ([]asgtypes.AutoScalingGroup, error) {
			input := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names, MaxRecords: aws.Int32(100)}
			return allPages(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(v.api.autoScaling, input),
				func(page *autoscaling.DescribeAutoScalingGroupsOutput) []asgtypes.AutoScalingGroup {
					return page.AutoScalingGroups
				})
		})
	// An autoscaler's new nodes come to light only through this listing.
	v.ScalingGroups.age = PoolPeriod
	v.LaunchTemplates.bind(v, &v.region.pools.templates, listingAge, ec2Kind[ec2types.LaunchTemplate]{
		idFilter: "launch-template-id",
		about: func(r ec2types.LaunchTemplate) (_, _ *string, _ []ec2types.Tag) {
			return r.LaunchTemplateId, nil, r.Tags
		},
		ask: func(ctx context.Context, api ec2API, filters Filters) ([]ec2types.LaunchTemplate, error) {
			input := &ec2.DescribeLaunchTemplatesInput{Filters: filters, MaxResults: aws.Int32(200)}
			// Launch templates alone have no filter for their ID.
			if len(filters) == 1 && aws.ToString(filters[0].Name) == "launch-template-id" {
				input = &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: filters[0].Values}
			}
			templates, err := allPages(ctx, ec2.NewDescribeLaunchTemplatesPaginator(api, input),
				func(page *ec2.DescribeLaunchTemplatesOutput) []ec2types.LaunchTemplate { return page.LaunchTemplates })
			return templates, awserr.IgnoreNotFound(err)
		},
	})
}

// LaunchTemplateVersion returns one version of a template. Versions never change.
func (v *View) LaunchTemplateVersion(ctx context.Context, id string, number int64) (*ec2types.LaunchTemplateVersion, error) {
	return v.region.pools.versions.get(ctx, fmt.Sprint(id, "/", number), v.expiry(attributeAge), func(ctx context.Context) (*ec2types.LaunchTemplateVersion, error) {
		reply, err := v.api.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id, Versions: []string{strconv.FormatInt(number, 10)}})
		if err != nil {
			return nil, err
		}
		if len(reply.LaunchTemplateVersions) == 0 {
			return nil, fmt.Errorf("EC2 does not show version %d of launch template %s", number, id)
		}
		return &reply.LaunchTemplateVersions[0], nil
	})
}

// LifecycleHooks returns the hooks of an Auto Scaling group.
func (v *View) LifecycleHooks(ctx context.Context, group string) ([]asgtypes.LifecycleHook, error) {
	return v.region.pools.hooks.get(ctx, group, v.oldest(ctx, detailAge), func(ctx context.Context) ([]asgtypes.LifecycleHook, error) {
		reply, err := v.api.autoScaling.DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})
		if err != nil {
			return nil, err
		}
		return reply.LifecycleHooks, nil
	})
}
