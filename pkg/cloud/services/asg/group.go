package asg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"k8s.io/utils/ptr"

	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

// The keys of the service's steps.
const (
	NodesKey converge.Key = "auto-scaling-group"
	HooksKey              = NodesKey + "/hooks"
)

type service struct {
	scope.NodeGroup
	api API
}

// Resources returns the steps for a node group's Auto Scaling group. That EKS names it as our node group's
// is what makes it ours. List them after the group's updates.
func Resources(pool scope.NodeGroup, api API) []converge.Resource {
	s := service{pool, api}
	return append([]converge.Resource{converge.Step{Name: NodesKey, After: []converge.Key{scope.NodeGroupKey}, Look: s.look}}, s.hooks()...)
}

func (s service) subject() string { return "Auto Scaling group " + s.Found.ScalingGroup }

func (s service) look(ctx context.Context) (converge.Finding, error) {
	unseen := converge.Waiting("AWS has yet to show the Auto Scaling group of node group %s", s.Name)
	if s.Found.ScalingGroup == "" {
		return unseen, nil
	}
	group, err := s.View.ScalingGroups.ByName(ctx, s.Found.ScalingGroup)
	if group == nil {
		return unseen, err
	}
	nodes, inService := &scope.Nodes{Desired: aws.ToInt32(group.DesiredCapacity), ProviderIDs: []string{}}, int32(0)
	for _, instance := range group.Instances {
		// Cluster API deletes a Node as soon as it leaves the list, so an instance stays on it until its end.
		if instance.LifecycleState != asgtypes.LifecycleStateTerminated && !strings.HasPrefix(string(instance.LifecycleState), "Warmed") {
			nodes.ProviderIDs = append(nodes.ProviderIDs, fmt.Sprintf("aws:///%s/%s", aws.ToString(instance.AvailabilityZone), aws.ToString(instance.InstanceId)))
		}
		if instance.LifecycleState == asgtypes.LifecycleStateInService {
			inService++
			if versionOf(instance.LaunchTemplate) == versionOf(templateOf(*group)) {
				nodes.UpToDate++
			}
		}
	}
	slices.Sort(nodes.ProviderIDs)
	s.Found.Nodes = nodes

	finding := converge.Finding{State: converge.Usable, Owned: true}
	if inService != nodes.Desired || len(nodes.ProviderIDs) != int(inService) {
		finding = converge.Waiting("%s is moving to %d instances", s.subject(), nodes.Desired)
	}
	current := tags.From(group.Tags, func(tag asgtypes.TagDescription) (_, _ *string) { return tag.Key, tag.Value })
	finding.Converge = s.UserTags.Changes(s.subject(), current, tags.Writer{
		Write: func(ctx context.Context, set tags.Set) error {
			_, err := s.api.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: tags.To(set, s.tag)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			input := &autoscaling.DeleteTagsInput{}
			for _, key := range keys {
				input.Tags = append(input.Tags, s.tag(&key, nil))
			}
			_, err := s.api.DeleteTags(ctx, input)
			return err
		},
	})
	return finding, nil
}

func (s service) tag(key, value *string) asgtypes.Tag {
	return asgtypes.Tag{ResourceId: &s.Found.ScalingGroup, ResourceType: aws.String("auto-scaling-group"), Key: key, Value: value, PropagateAtLaunch: aws.Bool(true)}
}

func templateOf(group asgtypes.AutoScalingGroup) *asgtypes.LaunchTemplateSpecification {
	if policy := group.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		return policy.LaunchTemplate.LaunchTemplateSpecification
	}
	return group.LaunchTemplate
}

func versionOf(template *asgtypes.LaunchTemplateSpecification) string {
	return aws.ToString(ptr.Deref(template, asgtypes.LaunchTemplateSpecification{}).Version)
}
