package front

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

const (
	scalingService  = "autoscaling"
	validationError = "ValidationError"
	// sizeLag is how long EKS takes to hear that someone has resized its group.
	sizeLag = 5 * time.Minute
)

var scalingRoutes = map[string]handler{
	"DescribeAutoScalingGroups": serveWith(describeScalingGroups),
	"SetDesiredCapacity":        inScalingGroup(setDesiredCapacity),
	"CreateOrUpdateTags":        serveWith(putScalingTags),
	"DeleteTags":                serveWith(deleteScalingTags),
	"PutLifecycleHook":          inScalingGroup(putHook),
	"DescribeLifecycleHooks":    inScalingGroup(describeHooks),
	"DeleteLifecycleHook":       inScalingGroup(deleteHook),
}

// scalingGroup returns the group that a call is about.
func (c *call) scalingGroup() (*scalingGroup, *refusal) {
	name := c.form.Get("AutoScalingGroupName") + c.form.Get("Tags.member.1.ResourceId")
	if group := c.region.scalingGroups[name]; group != nil {
		return group, nil
	}
	return nil, refusef(validationError, "AutoScalingGroup name not found - %s", name)
}

func inScalingGroup[In, Out any](do func(*scalingGroup, *call, *In) (*Out, *refusal)) handler {
	return within((*call).scalingGroup, do)
}

func describeScalingGroups(c *call, input *autoscaling.DescribeAutoScalingGroupsInput) (*autoscaling.DescribeAutoScalingGroupsOutput, *refusal) {
	if aws.ToInt32(input.MaxRecords) > 100 || len(input.AutoScalingGroupNames) > 100 {
		return nil, refusef(validationError, "At most 100 groups can be described at once.")
	}
	var groups []asgtypes.AutoScalingGroup
	for _, name := range slices.Sorted(maps.Keys(c.region.scalingGroups)) {
		if group, _ := lookUp(c, c.region.scalingGroups, name, "group"); group != nil && (len(input.AutoScalingGroupNames) == 0 || slices.Contains(input.AutoScalingGroupNames, name)) {
			groups = append(groups, group.described())
		}
	}
	groups, next := onePage(c, groups, input.MaxRecords, 50, input.NextToken)
	return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: groups, NextToken: next}, nil
}

func setDesiredCapacity(s *scalingGroup, _ *call, input *autoscaling.SetDesiredCapacityInput) (*autoscaling.SetDesiredCapacityOutput, *refusal) {
	if desired := *input.DesiredCapacity; desired < *s.MinSize || desired > *s.MaxSize {
		return nil, refusef(validationError, "New SetDesiredCapacity value %d is outside the group's bounds.", desired)
	}
	s.DesiredCapacity = input.DesiredCapacity
	s.tellOwner()
	return nil, nil
}

func (s *scalingGroup) tellOwner() {
	s.region.front.later(s.region.front.scaled(sizeLag), func() {
		if g := s.owner; g != nil && !g.updating {
			g.ScalingConfig = &ekstypes.NodegroupScalingConfig{MinSize: s.MinSize, MaxSize: s.MaxSize, DesiredSize: s.DesiredCapacity}
		}
	})
}

func (c *call) changeScalingTags(list []asgtypes.Tag, change func(*scalingGroup, asgtypes.Tag)) *refusal {
	group, refused := c.scalingGroup()
	for i := 0; refused == nil && i < len(list); i++ {
		change(group, list[i])
	}
	return refused
}

func putScalingTags(c *call, input *autoscaling.CreateOrUpdateTagsInput) (*autoscaling.CreateOrUpdateTagsOutput, *refusal) {
	return nil, c.changeScalingTags(input.Tags, (*scalingGroup).putTag)
}

func deleteScalingTags(c *call, input *autoscaling.DeleteTagsInput) (*autoscaling.DeleteTagsOutput, *refusal) {
	return nil, c.changeScalingTags(input.Tags, (*scalingGroup).dropTag)
}

// putHook keeps the settings that a call leaves out.
func putHook(s *scalingGroup, _ *call, input *autoscaling.PutLifecycleHookInput) (*autoscaling.PutLifecycleHookOutput, *refusal) {
	hook, old := copyAs[asgtypes.LifecycleHook](input), s.hooks[*input.LifecycleHookName]
	hook.DefaultResult, hook.HeartbeatTimeout = cmp.Or(hook.DefaultResult, old.DefaultResult, new("ABANDON")), cmp.Or(hook.HeartbeatTimeout, old.HeartbeatTimeout, new(int32(3600)))
	hook.NotificationTargetARN, hook.RoleARN = cmp.Or(hook.NotificationTargetARN, old.NotificationTargetARN), cmp.Or(hook.RoleARN, old.RoleARN)
	hook.NotificationMetadata, hook.LifecycleTransition = cmp.Or(hook.NotificationMetadata, old.NotificationMetadata), cmp.Or(hook.LifecycleTransition, old.LifecycleTransition)
	if *hook.HeartbeatTimeout < 30 || *hook.HeartbeatTimeout > 7200 || hook.LifecycleTransition == nil || (hook.RoleARN == nil) != (hook.NotificationTargetARN == nil) {
		return nil, refusef(validationError, "A hook needs a transition, a timeout from 30 to 7200 seconds, and a role with any target.")
	}
	s.hooks[*hook.LifecycleHookName] = hook
	return nil, nil
}

func describeHooks(s *scalingGroup, _ *call, _ *autoscaling.DescribeLifecycleHooksInput) (*autoscaling.DescribeLifecycleHooksOutput, *refusal) {
	return &autoscaling.DescribeLifecycleHooksOutput{LifecycleHooks: slices.Collect(maps.Values(s.hooks))}, nil
}

func deleteHook(s *scalingGroup, _ *call, input *autoscaling.DeleteLifecycleHookInput) (*autoscaling.DeleteLifecycleHookOutput, *refusal) {
	if _, exists := s.hooks[*input.LifecycleHookName]; !exists {
		return nil, refusef(validationError, "No Lifecycle Hook found with name '%s'", *input.LifecycleHookName)
	}
	delete(s.hooks, *input.LifecycleHookName)
	return nil, nil
}
