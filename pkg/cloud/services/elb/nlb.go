package elb

import (
	"context"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/inventory"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

func (s *Service) networkSubject() string { return "network load balancer " + s.Name }

// networkSteps adds the target groups and listeners while AWS is still provisioning the load balancer.
func (s *Service) networkSteps(after []converge.Key) []converge.Resource {
	steps := []converge.Resource{converge.Step{Name: balancerKey, After: after, Look: s.lookNetwork}}
	listeners := converge.Step{Name: listenersKey, Look: s.lookListeners}
	for _, route := range s.routes() {
		steps = append(steps, s.targetGroup(route))
		listeners.After = append(listeners.After, route.key())
	}
	return append(steps, listeners, s.spareTargetGroups(),
		converge.Step{Name: scope.LoadBalancerKey, After: []converge.Key{listenersKey}, Look: s.lookActive})
}

func (s *Service) lookNetwork(ctx context.Context) (converge.Finding, error) {
	lb, err := s.View.LoadBalancers.ByName(ctx, s.Name)
	if err != nil {
		return converge.Finding{}, err
	}
	subject := s.networkSubject()
	if lb == nil {
		return s.absent(ctx, subject, s.createNetwork)
	}
	arn := aws.ToString(lb.LoadBalancerArn)
	set, refusal, err := s.claim(ctx, subject, arn, aws.ToString(lb.DNSName), aws.ToString(lb.VpcId))
	if err != nil || refusal != nil {
		return ptr.Deref(refusal, converge.Finding{}), err
	}
	found := infrav1.LoadBalancer{
		Name: s.Name, ARN: arn, DNSName: aws.ToString(lb.DNSName), Scheme: infrav1.ELBScheme(lb.Scheme),
		LoadBalancerType: infrav1.LoadBalancerTypeNLB, SecurityGroupIDs: slices.Sorted(slices.Values(lb.SecurityGroups)),
	}
	for _, zone := range lb.AvailabilityZones {
		found.AvailabilityZones = append(found.AvailabilityZones, aws.ToString(zone.ZoneName))
		found.SubnetIDs = append(found.SubnetIDs, aws.ToString(zone.SubnetId))
	}
	slices.Sort(found.AvailabilityZones)
	slices.Sort(found.SubnetIDs)
	s.Found.APIServerELB = found
	if s.supplied {
		return converge.Finding{State: converge.Usable}, nil
	}
	changes, err := s.networkChanges(ctx, found)
	changes = append(changes, s.wantedTags().Changes(subject, set, s.v2TagWriter(arn))...)
	return converge.Finding{State: converge.Usable, Owned: true, Converge: changes}, err
}

func (s *Service) networkChanges(ctx context.Context, lb infrav1.LoadBalancer) ([]converge.Change, error) {
	subnets, err := s.subnets(lb.SubnetIDs)
	if err != nil {
		return nil, err
	}
	attributes, err := s.View.LoadBalancerAttributes(ctx, lb.ARN)
	if err != nil {
		return nil, awserr.AsLag(err)
	}
	subject, crossZone := s.networkSubject(), strconv.FormatBool(s.Spec.CrossZoneLoadBalancing)
	return slices.Concat(
		update(subject, "security groups", listed(lb.SecurityGroupIDs), listed(s.securityGroups()), func(ctx context.Context) error {
			_, err := s.api.V2.SetSecurityGroups(ctx, &elbv2.SetSecurityGroupsInput{LoadBalancerArn: &lb.ARN, SecurityGroups: s.securityGroups()})
			return s.lagUnlessUserNamed(err)
		}),
		update(subject, "subnets", listed(lb.SubnetIDs), listed(subnets), func(ctx context.Context) error {
			_, err := s.api.V2.SetSubnets(ctx, &elbv2.SetSubnetsInput{LoadBalancerArn: &lb.ARN, Subnets: subnets})
			return s.lagUnlessUserNamed(err)
		}),
		update(subject, "cross-zone", strconv.FormatBool(attributes[inventory.CrossZoneAttribute] == "true"), crossZone, func(ctx context.Context) error {
			_, err := s.api.V2.ModifyLoadBalancerAttributes(ctx, &elbv2.ModifyLoadBalancerAttributesInput{
				LoadBalancerArn: &lb.ARN, Attributes: []elbv2types.LoadBalancerAttribute{{Key: aws.String(inventory.CrossZoneAttribute), Value: &crossZone}},
			})
			if err == nil {
				s.View.PutAttributes(lb.ARN, map[string]string{inventory.CrossZoneAttribute: crossZone})
			}
			return awserr.AsLag(err)
		}),
	), nil
}

func (s *Service) createNetwork(ctx context.Context, subnets []string) (string, error) {
	set := s.wantedTags().Set
	reply, err := s.api.V2.CreateLoadBalancer(ctx, &elbv2.CreateLoadBalancerInput{
		Name: &s.Name, Type: elbv2types.LoadBalancerTypeEnumNetwork, Scheme: elbv2types.LoadBalancerSchemeEnum(*s.Spec.Scheme),
		Subnets: subnets, SecurityGroups: s.securityGroups(), Tags: v2Tags(set),
	})
	if err != nil {
		return "", err
	}
	lb, err := sole(reply.LoadBalancers)
	if err == nil {
		s.View.LoadBalancers.Put(lb)
		s.View.PutELBTags(aws.ToString(lb.LoadBalancerArn), set)
		s.View.PutAttributes(aws.ToString(lb.LoadBalancerArn), map[string]string{inventory.CrossZoneAttribute: "false"})
		s.View.PutListeners(aws.ToString(lb.LoadBalancerArn), nil)
	}
	return aws.ToString(lb.DNSName), err
}

func (s *Service) lookActive(ctx context.Context) (converge.Finding, error) {
	lb, err := s.View.LoadBalancers.ByName(ctx, s.Name)
	if err != nil || lb == nil || lb.State == nil {
		return converge.Waiting("AWS has yet to show %s", s.networkSubject()), err
	}
	switch lb.State.Code {
	case elbv2types.LoadBalancerStateEnumProvisioning:
		return converge.Waiting("%s is provisioning", s.networkSubject()), nil
	case elbv2types.LoadBalancerStateEnumFailed:
		return converge.Failure(infrav1.FailedReason, "AWS could not set up %s: %s. Delete it, and Drover will make another",
			s.networkSubject(), aws.ToString(lb.State.Reason)), nil
	default:
		return converge.Finding{State: converge.Usable, Owned: !s.supplied}, nil
	}
}

func v2Tags(set tags.Set) []elbv2types.Tag {
	return tags.To(set, func(key, value *string) elbv2types.Tag { return elbv2types.Tag{Key: key, Value: value} })
}

func (s *Service) v2TagWriter(arn string) tags.Writer {
	return tags.Writer{
		Write: func(ctx context.Context, set tags.Set) error {
			_, err := s.api.V2.AddTags(ctx, &elbv2.AddTagsInput{ResourceArns: []string{arn}, Tags: v2Tags(set)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := s.api.V2.RemoveTags(ctx, &elbv2.RemoveTagsInput{ResourceArns: []string{arn}, TagKeys: keys})
			return err
		},
	}
}
